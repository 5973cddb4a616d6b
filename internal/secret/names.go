package secret

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// likelihood is how surely a name is that of a secret.
type likelihood int

const (
	never    likelihood = iota
	possible            // such as --key, which sort takes too
	keyed               // such as SIGNING_KEY, but also SCALE_KEY
	likely              // such as DB_PASS
	certain             // such as API_TOKEN
)

// Words of a name, in small letters.
var (
	// certainWord may be run together with others, as in PGPASSWORD.
	certainWord = lazyregexp.New(`(passw(or)?ds?|pass(phrase|code)|secrets?|token|credentials?|authorization|` +
		`(api|access|secret|private|auth|license|account|master)key|(ssh|db|sql|pg|root|admin|user)pass)\d*$`)
	// possibleWord holds such a word and goes on, as MYSECRETVALUE does.
	possibleWord = lazyregexp.New(`secret|passw`)
	// ambiguousWord has other meanings too.
	ambiguousWord = lazyregexp.New(
		`^(keys?|pass|pwd|pw|auth|pat|dsn|cookies?|creds|bearer|jwt|sig|signature|webhook)\d*$`)
	// noSecret precedes a word that means none there, as in --no-password and EOS_TOKEN.
	noSecret = strings.Fields("no not use ask skip enable disable with without has per eos bos pad unk sep cls mask")
	// otherSense precedes one that seldom does, as in SORT_KEY, MAX_TOKEN and -debug-pass.
	otherSense = strings.Fields("max min num first last next stop start end prompt input output special sort primary " +
		"foreign partition group join cache public pub hot row shard routing single multi second one two run debug " +
		"print compiler llvm opt render method n gen batch total metric result json map lookup search index order " +
		"shuffle dedup lto optimizer")
	// whichOne follows the word and leaves it the name of a secret, as in SECRET_KEY_BASE and TOKEN_A.
	whichOne = lazyregexp.New(`^([a-z]|v?\d+|id|value|base\d*|b64|hex|string|data|header|` +
		`old|new|r[ow]|prod|dev|test)$`)
	// aboutOne follows the word in the name of something about a secret, as in KEY_COUNT and --password-file.
	aboutOne = strings.Fields("file files path dir directory sock socket stdin fd env var name names count counts " +
		"size sizes len length bits bytes limit budget max min type format mode method algorithm alg backend " +
		"provider helper command cmd url uri endpoint host port user username timeout ttl expiry lifetime rate " +
		"range prefix pattern space distribution column field index ids cache store policy enabled required latency")
	// commonValues are the passwords of examples and test setups. They stand in other text as well.
	commonValues = strings.Fields("password passwd secret postgres mariadb mongodb rabbitmq elastic oracle example " +
		"default changeme testing benchmark")
)

var (
	nameWord = lazyregexp.New(`[A-Z]+[a-z]*\d*|[a-z]+\d*|\d+`)
	number   = lazyregexp.New(`^[-+]?[\d.,]+(e[-+]?\d+|[kKMGT]i?B|[num]s|[A-Za-z%])?$`)
	// A key in base64 may start with a slash too, but it has capitals and no dot.
	filePath = lazyregexp.New(`^((~|\.\.?)/\S*|/[^A-Z\s]*|/\S*\.\S*|/(home|Users|tmp|etc|run|var)/\S*|` +
		`\S*\.(pem|key|crt|p12|json|txt|yaml|yml))$`)
	plainWords  = lazyregexp.New(`^[A-Za-z_-]+$`)
	oneWord     = lazyregexp.New(`^(\pL\p{Ll}*|\p{Lu}*)$`)
	dashedValue = lazyregexp.New(`^-[A-Za-z0-9][\w-]{9,}$`)
	// twoWords is the name of a column or a compiler's pass, and too few for a passphrase.
	twoWords = lazyregexp.New(`^[a-z]{1,10}[_-][a-z]{1,10}$`)
	// listOrPath is a key of a store or of sort, as user:1000:name, data/part-1.csv and 1.3,1.5nr are.
	listOrPath = lazyregexp.New(`^(\d*[a-z]*[._:/,-])*\d*[a-z]*([/,]|:\d*[a-z]*:)(\d*[a-z]*[._:/,-])*\d*[a-z]*$`)
	// method is a way to log in, as in DB_AUTH=md5.
	method = lazyregexp.New(`^(?i:basic|digest|trust|md5|scram-sha-\d+|oauth2?|ldap|kerberos|m?tls)$`)
)

// stems holds a part of each word that can mark a secret.
var stems = strings.Fields("pass secret token cred auth key pw pat dsn cookie bearer jwt sig webhook")

// mayMark spares most text the patterns.
func mayMark(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

func likelihoodOf(name string) likelihood {
	if !mayMark(name) {
		return never
	}
	words := nameWord().FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	best, before := never, ""
	for i, word := range words {
		best = max(best, likelihoodAt(before, word, words[i+1:]))
		before = word
	}
	return best
}

// likelihoodAt judges one word of a name by its neighbours.
func likelihoodAt(before, word string, after []string) likelihood {
	isAboutOne := slices.ContainsFunc(after, func(word string) bool { return slices.Contains(aboutOne, word) })
	if word == "webhook" && slices.Equal(after, []string{"url"}) {
		return possible // its path is the password
	}
	if isAboutOne || slices.Contains(noSecret, before) {
		return never
	}
	isLast := !slices.ContainsFunc(after, func(word string) bool { return !whichOne().MatchString(word) })
	hasOtherSense := slices.Contains(otherSense, before)
	switch {
	case certainWord().MatchString(word) || word == "key" && certainWord().MatchString(before+word):
		if !isLast || hasOtherSense && word == "token" {
			return possible
		}
		return certain
	case possibleWord().MatchString(word) || word == "tokens" && certainWord().MatchString(before+"key"):
		return possible
	case !ambiguousWord().MatchString(word) || !isLast || hasOtherSense:
		return never
	case before == "" || word == "webhook":
		return possible
	case strings.HasPrefix(word, "key"):
		return keyed
	}
	return likely
}

// isSecret judges a value by how sure its name is.
func (l likelihood) isSecret(value string) bool {
	if l == never || isSwitch(value) || filePath().MatchString(value) || anyReference().MatchString(value) {
		return false
	}
	if l < certain && method().MatchString(value) {
		return false
	}
	switch l {
	case possible:
		isName := plainWords().MatchString(value) && len(value) < 12 || twoWords().MatchString(value) && !mayMark(value)
		return len(value) >= 8 && isDistinct(value) && !isName && !listOrPath().MatchString(value)
	case keyed:
		return isDistinct(value) || !number().MatchString(value) && !plainWords().MatchString(value)
	case likely:
		return isDistinct(value) || !number().MatchString(value)
	}
	return true
}

// isDashedValue tells a token that begins with a dash, as one in 64 of base64url does, from the next flag.
func isDashedValue(word string) bool {
	return dashedValue().MatchString(word) && strings.ContainsAny(word, "0123456789") && word != strings.ToLower(word)
}

func isSwitch(value string) bool {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "-", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "auto":
		return true
	}
	return false
}

// isDistinct reports whether a value is unlikely to turn up by chance. Only such a
// value is replaced in any text, since 42 or "test" may be a figure or a word there.
func isDistinct(value string) bool {
	const shortestWord, shortestNumber = 6, 16
	if number().MatchString(value) {
		return len(value) >= shortestNumber
	}
	return len(value) >= shortestWord && !slices.Contains(commonValues, strings.ToLower(value))
}

// isDistinctAsAWord reports whether a short value is unlikely to stand alone by chance, as pw123, aB!x and
// 48213907 are.
func isDistinctAsAWord(value string) bool {
	if number().MatchString(value) {
		return len(value) >= 8 && !strings.Contains(value, "000")
	}
	return len(value) >= 4 && !oneWord().MatchString(value)
}
