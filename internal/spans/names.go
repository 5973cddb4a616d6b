package spans

// Names numbers strings from 0, in the order of first sight. The zero value is
// empty and ready.
type Names struct {
	numbers map[string]int32
	names   []string
	// recent has a number for each quick hash of a name. Traces repeat few names, so most need no map.
	recent [256]int32
}

// Intern returns the name's number. It copies the bytes only if they are new.
func (n *Names) Intern(name []byte) int32 {
	guess := &n.recent[0]
	if size := len(name); size > 0 {
		guess = &n.recent[uint8(size)*31+name[size/2]*7+name[size-1]]
	}
	if int(*guess) < len(n.names) && n.names[*guess] == string(name) {
		return *guess
	}
	number, known := n.numbers[string(name)]
	if !known {
		number = n.InternString(string(name))
	}
	*guess = number
	return number
}

// InternString is Intern for a string.
func (n *Names) InternString(name string) int32 {
	number, known := n.numbers[name]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int32{}
		}
		number = int32(len(n.names))
		n.numbers[name] = number
		n.names = append(n.names, name)
	}
	return number
}

// Name is the string of a number.
func (n *Names) Name(number int32) string { return n.names[number] }

// Len is how many names there are.
func (n *Names) Len() int { return len(n.names) }

// All lists the names by number. The caller must not change it.
func (n *Names) All() []string { return n.names }
