package metrics

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Limits on a formula. The longest of Intel's has some 10 KB.
const (
	maxFormula = 256 << 10
	maxNesting = 200
)

var tokenPattern = lazyregexp.New(
	`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|#?[A-Za-z_](?:[\w.:@]|\\.)*|[<>] ?=|==|&&|\|\||\S`)

// formula is an expression in the dialect of the vendors' files. It gives NaN if the result depends on an
// unknown value, and then has asked the scope for all that it may depend on. The branch that a known
// condition rules out asks for nothing.
//
// The expr library could parse it, but calls methods by name. The linker then keeps every exported method
// of the whole program, which slows each start: see BenchmarkTargetWholeRun.
type formula func(scope) float64

// scope gives a formula its values. NaN stands for one that is not known.
type scope struct {
	value func(key string) float64
	has   func(event string) bool
}

// arity lists the functions of both dialects.
var arity = map[string]int{"min": 2, "max": 2, "d_ratio": 2, "has_event": 1, "source_count": 1}

// precedence lists the binary operators, from those that bind least.
var precedence = [][]string{{"|", "||"}, {"&", "&&"}, {"<", ">", "<=", ">=", "=="}, {"+", "-"}, {"*", "/", "%"}}

// comparisons is the level of precedence at which, as in Python, a < b < c means a < b and b < c.
const comparisons = 2

func parseFormula(text string) (formula, error) {
	if len(text) > maxFormula {
		return nil, fmt.Errorf("it is longer than %d bytes", maxFormula)
	}
	p := formulaParser{tokens: tokenPattern().FindAllString(text, -1)}
	f := p.expression(0)
	if len(p.tokens) > 0 {
		p.fail(fmt.Errorf("unexpected %q", p.tokens[0]))
	}
	return f, p.err
}

// formulaParser keeps its first error, and has no tokens left after it.
type formulaParser struct {
	tokens []string
	err    error
}

func (p *formulaParser) fail(err error) formula {
	if p.err == nil {
		p.err, p.tokens = err, nil
	}
	return nil
}

// peek is empty at the end. Intel writes ">=" also as "> =".
func (p *formulaParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ReplaceAll(p.tokens[0], " ", "")
}

func (p *formulaParser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *formulaParser) take(token string) bool { return p.peek() == token && p.next() != "" }

// expression reads "x", or "x if condition else y".
func (p *formulaParser) expression(depth int) formula {
	value := p.operation(0, depth)
	if !p.take("if") {
		return value
	}
	condition := p.operation(0, depth)
	if !p.take("else") {
		return p.fail(errors.New("an if lacks its else"))
	}
	otherwise := p.expression(depth + 1)
	return func(s scope) float64 {
		switch holds := condition(s); {
		case math.IsNaN(holds):
			return holds + value(s) + otherwise(s)
		case holds != 0:
			return value(s)
		}
		return otherwise(s)
	}
}

// operation reads operands that are joined by the operators of one level of precedence.
func (p *formulaParser) operation(level, depth int) formula {
	if level == len(precedence) {
		return p.operand(depth)
	}
	operands := []formula{p.operation(level+1, depth)}
	var operators []string
	for slices.Contains(precedence[level], p.peek()) {
		operators = append(operators, p.next())
		operands = append(operands, p.operation(level+1, depth))
	}
	if operators == nil {
		return operands[0]
	}
	return func(s scope) float64 {
		left, allHold := operands[0](s), 1.0
		for i, operator := range operators {
			right := operands[i+1](s)
			left = operate(operator, left, right)
			if level == comparisons {
				left, allHold = right, allHold*left
			}
		}
		if level == comparisons {
			return allHold
		}
		return left
	}
}

func (p *formulaParser) operand(depth int) formula {
	if depth > maxNesting {
		return p.fail(errors.New("it is nested too deeply"))
	}
	switch token := p.next(); {
	case token == "" || token == "if" || token == "else":
		return p.fail(errors.New("it is not a complete expression"))
	case token == "-" || token == "+":
		value := p.operand(depth + 1)
		return func(s scope) float64 { return operate(token, 0, value(s)) }
	case token == "(":
		defer p.closeBracket()
		return p.expression(depth + 1)
	case !isName(token):
		number, err := strconv.ParseFloat(token, 64)
		if err != nil {
			return p.fail(fmt.Errorf("unexpected %q", token))
		}
		return func(scope) float64 { return number }
	case p.take("("):
		return p.call(keyOf(token), depth+1)
	default:
		key := keyOf(token)
		return func(s scope) float64 { return s.value(key) }
	}
}

func (p *formulaParser) call(function string, depth int) formula {
	event := keyOf(p.peek())
	arguments := []formula{p.expression(depth)}
	for p.take(",") {
		arguments = append(arguments, p.expression(depth))
	}
	p.closeBracket()
	switch {
	case arity[function] != len(arguments):
		return p.fail(fmt.Errorf("there is no function %q of %d arguments", function, len(arguments)))
	case function == "has_event":
		return func(s scope) float64 { return truth(s.has(event)) }
	case function == "source_count": // it counts the units of an uncore PMU, which is not stored
		return func(s scope) float64 { return s.value(function) }
	}
	return func(s scope) float64 { return operate(function, arguments[0](s), arguments[1](s)) }
}

func (p *formulaParser) closeBracket() {
	if !p.take(")") {
		p.fail(errors.New("a bracket is not closed"))
	}
}

func isName(token string) bool {
	first := token[0] | 0x20
	return first >= 'a' && first <= 'z' || token[0] == '_' || token[0] == '#' && len(token) > 1
}

var unescape = strings.NewReplacer(`\`, "", "@", "/", "#", "")

func keyOf(name string) string { return Key(unescape.Replace(name)) }

func operate(operator string, a, b float64) float64 {
	switch {
	case operator[0] == '|' && (a > 0 || b > 0):
		return 1
	case math.IsNaN(a) || math.IsNaN(b), operator == "/" && b == 0:
		return math.NaN()
	case operator == "d_ratio" && b == 0:
		return 0
	}
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/", "d_ratio":
		return a / b
	case "%":
		return math.Mod(a, b)
	case "min":
		return min(a, b)
	case "max":
		return max(a, b)
	}
	return compare(operator, a, b)
}

func compare(operator string, a, b float64) float64 {
	switch operator {
	case "<":
		return truth(a < b)
	case ">":
		return truth(a > b)
	case "<=":
		return truth(a <= b)
	case ">=":
		return truth(a >= b)
	case "==":
		return truth(a == b)
	case "&", "&&":
		return truth(a != 0 && b != 0)
	}
	return truth(a != 0 || b != 0)
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
