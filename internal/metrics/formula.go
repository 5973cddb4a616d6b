package metrics

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// Limits on a formula. The longest of Intel's has some 10 KB.
const (
	maxFormula = 256 << 10
	maxNesting = 200
)

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|#?[A-Za-z_](?:[\w.:@]|\\.)*|[<>] ?=|==|&&|\|\||\S`)
})

// formula is an expression in the dialect of the vendors' files. expr parses
// it. The tree is walked here, since there every value is a number, and the
// branch that a constant rules out must not ask for its events.
type formula struct {
	root  ast.Node
	names map[string]string // expr's identifier to the key that it stands for
}

// arity lists the functions of both dialects.
var arity = map[string]int{"min": 2, "max": 2, "d_ratio": 2, "has_event": 1, "source_count": 1}

func parseFormula(text string) (*formula, error) {
	if len(text) > maxFormula {
		return nil, fmt.Errorf("it is longer than %d bytes", maxFormula)
	}
	t := translation{tokens: tokenPattern().FindAllString(text, -1), names: map[string]string{}}
	source := t.expression(0)
	if t.err == nil && len(t.tokens) > 0 {
		t.err = fmt.Errorf("unexpected %q", t.tokens[0])
	}
	if t.err != nil {
		return nil, t.err
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, errors.New("it is not a complete expression, or too large")
	}
	f := &formula{root: tree.Node, names: t.names}
	ast.Find(tree.Node, func(node ast.Node) bool {
		err = errors.Join(err, f.check(node))
		return err != nil
	})
	return f, err
}

// check refuses what expr accepts and the dialects do not have.
func (f *formula) check(node ast.Node) error {
	switch n := node.(type) {
	case *ast.FloatNode, *ast.IdentifierNode, *ast.UnaryNode, *ast.BinaryNode, *ast.ConditionalNode:
		return nil
	case *ast.CallNode:
		if name := f.nameOf(n.Callee); arity[name] == 0 || arity[name] != len(n.Arguments) {
			return fmt.Errorf("there is no function %q of %d arguments", name, len(n.Arguments))
		}
		return nil
	}
	return errors.New("it is not arithmetic")
}

func (f *formula) nameOf(node ast.Node) string {
	if identifier, ok := node.(*ast.IdentifierNode); ok {
		return f.names[identifier.Value]
	}
	return ""
}

// translation rewrites tokens in expr's syntax.
type translation struct {
	tokens []string
	names  map[string]string
	err    error
}

// expression reads up to a comma or a closing bracket, and turns "x if c else y" into "c ? x : y".
func (t *translation) expression(depth int) string {
	if depth > maxNesting {
		t.err = errors.New("it is nested too deeply")
		return ""
	}
	value := t.operands(depth)
	if !t.take("if") {
		return value
	}
	condition := t.operands(depth)
	if !t.take("else") && t.err == nil {
		t.err = errors.New("an if lacks its else")
	}
	return "(" + condition + ") ? (" + value + ") : (" + t.expression(depth+1) + ")"
}

func (t *translation) operands(depth int) string {
	var out []string
	for t.err == nil && len(t.tokens) > 0 && !slices.Contains([]string{")", ",", "if", "else"}, t.tokens[0]) {
		token := t.tokens[0]
		t.tokens = t.tokens[1:]
		if token != "(" {
			out = append(out, t.word(token))
			continue
		}
		parts := []string{t.expression(depth + 1)}
		for t.take(",") {
			parts = append(parts, t.expression(depth+1))
		}
		if !t.take(")") && t.err == nil {
			t.err = errors.New("a bracket is not closed")
		}
		out = append(out, "("+strings.Join(parts, ", ")+")")
	}
	return strings.Join(out, " ")
}

func (t *translation) take(token string) bool {
	if t.err != nil || len(t.tokens) == 0 || t.tokens[0] != token {
		return false
	}
	t.tokens = t.tokens[1:]
	return true
}

func (t *translation) word(token string) string {
	switch token = strings.ReplaceAll(token, " ", ""); token {
	case "&", "|":
		return token + token
	case "+", "-", "*", "/", "%", "<", ">", "<=", ">=", "==", "&&", "||":
		return token
	}
	if isName(token) {
		identifier := "v" + strconv.Itoa(len(t.names))
		t.names[identifier] = Key(strings.NewReplacer(`\`, "", "@", "/", "#", "").Replace(token))
		return identifier
	}
	number, err := strconv.ParseFloat(token, 64)
	if err != nil {
		t.err = fmt.Errorf("unexpected %q", token)
	}
	return strconv.FormatFloat(number, 'e', -1, 64)
}

func isName(token string) bool {
	first := token[0] | 0x20
	return first >= 'a' && first <= 'z' || token[0] == '_' || token[0] == '#' && len(token) > 1
}

// scope gives a formula its values. NaN stands for one that is not known.
type scope struct {
	value func(key string) float64
	has   func(event string) bool
}

// evaluate gives NaN if the result depends on an unknown value, and then has
// asked the scope for all that it may depend on.
func (f *formula) evaluate(s scope) float64 { return f.node(f.root, s) }

func (f *formula) node(node ast.Node, s scope) float64 {
	switch n := node.(type) {
	case *ast.FloatNode:
		return n.Value
	case *ast.IdentifierNode:
		return s.value(f.nameOf(n))
	case *ast.UnaryNode:
		return operate(n.Operator, 0, f.node(n.Node, s))
	case *ast.BinaryNode:
		return operate(n.Operator, f.node(n.Left, s), f.node(n.Right, s))
	case *ast.ConditionalNode:
		switch condition := f.node(n.Cond, s); {
		case math.IsNaN(condition):
			return condition + f.node(n.Exp1, s) + f.node(n.Exp2, s)
		case condition != 0:
			return f.node(n.Exp1, s)
		}
		return f.node(n.Exp2, s)
	case *ast.CallNode:
		switch function := f.nameOf(n.Callee); function {
		case "has_event":
			return truth(s.has(f.nameOf(n.Arguments[0])))
		case "source_count": // it counts the units of an uncore PMU, which is not stored
			return s.value(function)
		default:
			return operate(function, f.node(n.Arguments[0], s), f.node(n.Arguments[1], s))
		}
	}
	return math.NaN()
}

func operate(operator string, a, b float64) float64 {
	switch {
	case operator == "||" && (a > 0 || b > 0):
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
	case "&&":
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
