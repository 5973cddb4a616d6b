package spans

// Names numbers strings from 0, in the order of first sight. The zero value is
// empty and ready.
type Names struct {
	numbers map[string]int32
	names   []string
}

// Intern returns the name's number. It copies the bytes only if they are new.
func (n *Names) Intern(name []byte) int32 {
	if number, known := n.numbers[string(name)]; known {
		return number
	}
	return n.InternString(string(name))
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
