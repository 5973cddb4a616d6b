package secret

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// site is a place in a text that marks what stands there as a secret.
type site struct {
	start, end int
	label      string // the flag or name before it
	value      string // without the quoting that it has in the text
	// variable is set in place of value where a shell reads the secret from one, as in --token "$T".
	variable string
}

// ownArguments passes over arguments, but not into the next command.
const ownArguments = ` (?:[^;|&\n]*? )??`

var (
	// label is a flag or a name, and what parts it from a value.
	label = lazyregexp.New(`(-{0,2}[A-Za-z_][\w.-]*)(=|\\?["']?:[ \t]*|["']?,?(?:[ \t]|\\\n)+)`)
	// userInfo is that of a URL. A password may hold an @ or a / that was not escaped.
	userInfo = lazyregexp.New(`://([^\s/:@"'?#[]*)(?::([^\s/"]+|[^\s"@:,]+))?@`)
	// dataSource is the same without a scheme, as Go's driver for MySQL takes it.
	dataSource = lazyregexp.New(`(\w+):([^\s"']+)@(?:tcp|unix)\\?\(`)
	// clientFlag ends where a client takes its password after a flag that means something else to other programs.
	clientFlag = lazyregexp.New(`(?:^|[\s;|&("']|bin/)(?:sshpass +-p *|` +
		`(?:mysql|mariadb)-?(?:slap|dump|admin|import|check)?` + ownArguments + `-p|` +
		`(?:(?:redis|valkey)-(?:cli|benchmark)|memtier_benchmark)` + ownArguments + `-a +)`)
	userName = lazyregexp.New(`^([\w$"{][^:]*)?$`)
	// scheme begins the value of an Authorization header.
	scheme        = lazyregexp.New(`^(?i:bearer|basic|token) +`)
	shellVariable = lazyregexp.New(`^\$\{?([A-Za-z_]\w*)\}?$`)
	shellCode     = lazyregexp.New("^(\\$[({A-Za-z_@*0-9]|`)")
	nextSetting   = lazyregexp.New(`[&;][\w.-]+=`)
	portAndPath   = lazyregexp.New(`^\d*[?#/]`)
)

// sitesIn finds the secrets in a text, in order. An argument is one word of a
// command, in which no shell reads quotes or spaces.
func sitesIn(text string, argument bool) []site {
	sites := slices.Concat(sitesInURLs(text), sitesOfClients(text))
	if mayMark(text) || strings.Contains(text, "-u") {
		for _, at := range label().FindAllStringSubmatchIndex(text, -1) {
			found, ok := siteAfter(text, at[2], at[3], at[5], argument)
			if ok {
				sites = append(sites, found)
			}
		}
	}
	slices.SortStableFunc(sites, func(a, b site) int { return a.start - b.start })
	var apart []site
	for _, s := range sites {
		if len(apart) == 0 || s.start >= apart[len(apart)-1].end {
			apart = append(apart, s)
		}
	}
	return apart
}

func sitesOfClients(text string) []site {
	if !strings.Contains(text, " -p") && !strings.Contains(text, " -a ") {
		return nil
	}
	var sites []site
	for _, at := range clientFlag().FindAllStringIndex(text, -1) {
		s, literal := site{label: "password"}.wordAt(text, at[1], 0)
		if s, ok := s.judged(text, certain, literal); ok {
			sites = append(sites, s)
		}
	}
	return sites
}

func sitesInURLs(text string) []site {
	if !strings.Contains(text, "@") {
		return nil
	}
	var sites []site
	found := userInfo().FindAllStringSubmatchIndex(text, -1)
	if len(found) == 0 {
		found = dataSource().FindAllStringSubmatchIndex(text, -1)
	}
	for _, at := range found {
		s := site{start: at[4], end: at[5], label: "password"}
		if s.start < 0 || text[s.start:s.end] == "x-oauth-basic" {
			s = site{start: at[2], end: at[3], label: "token"}
		}
		s.value = text[s.start:s.end]
		isUser := s.label == "token" && !isToken(text[:at[0]], s.value)
		isTag := strings.HasPrefix(text[at[1]:], "sha256:") // as in docker://ubuntu:22.04@sha256:…
		if isUser || isTag || anyReference().MatchString(s.value) || portAndPath().MatchString(s.value) {
			continue
		}
		if s, ok := s.inShell(); ok {
			sites = append(sites, s)
		}
	}
	return sites
}

// isToken tells one that stands alone in a URL from a user's name, which is shorter, and rare in HTTP.
func isToken(scheme, value string) bool {
	isHTTP := strings.HasSuffix(scheme, "http") || strings.HasSuffix(scheme, "https")
	return len(value) >= 20 || isHTTP && len(value) >= 10 && strings.ContainsAny(value, "0123456789_-")
}

// siteAfter reads the value of the name that lies between start and end. The value begins at from.
func siteAfter(text string, start, end, from int, argument bool) (site, bool) {
	name, separator := text[start:end], text[end:from]
	isFlag := strings.HasPrefix(name, "-")
	isHeader := strings.Contains(separator, ":")
	sure := likelihoodOf(name)
	switch {
	case sure == never && !isUserFlag(name):
		return site{}, false
	case isHeader && !isHeaderName(name, separator):
		return site{}, false
	case !isHeader && separator != "=" && (!isFlag || startsWithFlag(text, from)):
		return site{}, false
	}
	var enclosing byte // the quote that was opened just before the name
	if start > 0 && isQuote(text[start-1]) && !strings.ContainsAny(separator, `"'`) {
		enclosing = text[start-1]
	}
	s, literal := site{start: from, label: name}, false
	rest := text[from:]
	switch {
	case argument && start == 0 && (isFlag && separator == "=" || isHeader):
		s.value, _, _ = strings.Cut(rest, " -")
		s.end, literal = from+len(s.value), !shellVariable().MatchString(s.value)
	case argument && separator == "=" && !strings.ContainsAny(text, " \t\n\"'"):
		s.value = nextSetting().Split(rest, 2)[0]
		s.end = from + len(s.value)
	case enclosing != 0 && (isFlag && separator == "=" || isHeader):
		s.end, s.value = quotedValue(text, from, string(enclosing))
		if cut := strings.Index(text[from:s.end], " -"); cut >= 0 {
			s.end, s.value = from+cut, text[from:from+cut]
		}
	case isHeader:
		s, literal = s.wordAt(text, from+len(scheme().FindString(rest)), enclosing)
	default:
		s, literal = s.wordAt(text, from, enclosing)
	}
	return s.judged(text, sure, literal)
}

// wordAt reads a value as a shell would, and reports whether it stands in single quotes.
func (s site) wordAt(text string, from int, enclosing byte) (found site, literal bool) {
	rest, quote := text[from:], ""
	if strings.HasPrefix(rest, `\"`) {
		quote = `\"`
	} else if rest != "" && isQuote(rest[0]) && rest[0] != enclosing {
		quote = rest[:1]
	}
	s.start = from + len(quote)
	if quote == "" {
		s.end, s.value = bareValue(text, s.start)
	} else {
		s.end, s.value = quotedValue(text, s.start, quote)
	}
	return s, quote == "'"
}

func startsWithFlag(text string, from int) bool {
	_, word := bareValue(text, from)
	return strings.HasPrefix(word, "-") && !isDashedValue(word)
}

// judged narrows a value to its secret part, and reports whether it has one.
func (s site) judged(text string, sure likelihood, literal bool) (site, bool) {
	public := scheme().FindString(s.value)
	if isUserFlag(s.label) {
		user, password, _ := strings.Cut(s.value, ":")
		isGroup := password == user || password == "nogroup" || password == "users"      // as docker takes it
		if isGroup || strings.Contains(password, "/") || !userName().MatchString(user) { // as in: date -u +%H:%M
			return s, false
		}
		public, sure, s.label = user+":", likely, "password"
	}
	if !strings.HasPrefix(text[s.start:s.end], public) {
		return s, false
	}
	s.start += len(public)
	s.value = s.value[len(public):]
	if !literal && shellCode().MatchString(s.value) {
		found, ok := s.inShell()
		return found, ok && sure == certain
	}
	return s, sure.isSecret(s.value)
}

// inShell sees to a value that a shell would work out.
func (s site) inShell() (site, bool) {
	if match := shellVariable().FindStringSubmatch(s.value); match != nil {
		s.variable, s.value = match[1], ""
	}
	return s, !shellCode().MatchString(s.value)
}

// isUserFlag knows the flags that take USER:PASSWORD, as curl's do.
func isUserFlag(name string) bool { return name == "-u" || name == "--user" || name == "--proxy-user" }

// isHeaderName tells a header of HTTP or a key of JSON from a word of prose, as in "bad token: expected a name".
func isHeaderName(name, separator string) bool {
	isKey := separator[0] != ':'
	return isKey || strings.ContainsAny(name, "-_") || strings.EqualFold(name, "authorization") ||
		strings.EqualFold(name, "cookie") || strings.EqualFold(name, "apikey")
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// quotedValue reads up to the closing quote, as a shell would.
func quotedValue(text string, from int, quote string) (end int, value string) {
	const quoteInQuotes = `'\''`
	var plain []byte
	for end = from; end < len(text); end++ {
		rest := text[end:]
		switch {
		case quote == "'" && strings.HasPrefix(rest, quoteInQuotes):
			end += len(quoteInQuotes) - 1
		case strings.HasPrefix(rest, quote):
			return end, string(plain)
		case quote == `"` && len(rest) > 1 && rest[0] == '\\' && strings.IndexByte("\"\\$`", rest[1]) >= 0:
			end++
		}
		plain = append(plain, text[end])
	}
	return bareValue(text, from) // the quote closed something else
}

// bareValue reads up to what ends a word of a shell, or a value in a URL or in JSON.
func bareValue(text string, from int) (end int, value string) {
	var plain []byte
	for end = from; end < len(text) && strings.IndexByte(" \t\r\n\"'&;|<>)", text[end]) < 0; end++ {
		if text[end] == '\\' {
			if end+1 == len(text) || text[end+1] == '"' || text[end+1] == '\n' {
				break
			}
			end++
		}
		plain = append(plain, text[end])
	}
	return end, string(plain)
}
