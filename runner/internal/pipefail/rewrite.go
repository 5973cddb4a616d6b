package pipefail

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

const (
	// A member of a pipeline has a subshell anyway. The space keeps a ( before it from making arithmetic.
	memberStart = ` ( trap 'perfrig_status=$?; case $perfrig_status in (0|%s) ;; (*) ` +
		`echo %d $perfrig_status >>"$` + variable + `";; esac' EXIT; `
	memberEnd = ` ) `

	brokenPipe = "141"
	// A script ends what it runs in the background with SIGINT or SIGTERM.
	brokenPipeOrEnded = "130|141|143"

	// A script may go on after a program has said no, but not after one that could not start (126 and 127), or
	// that crashed (SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV).
	programFailed = `perfrig_failed() { case $2 in (126|127|132|134|135|136|139) ` +
		`echo $1 $2 >>"$` + variable + `";; esac; return $2; }; `
	programStart = `{ `
	programEnd   = ` || perfrig_failed %d $?; }`
)

// unwatched are builtins that run further commands, or whose no is common enough for its cost to matter.
const unwatched = ". source eval command wait [ test read false"

var jobControl = lazyregexp.New(`\$\{?!|\b(jobs|kill|wait +[-%])`)

// maxNesting bounds the parser's recursion by the brackets that could open a level.
const maxNesting = 10_000

// fate is what becomes of a statement's exit status.
type fate struct {
	tested     bool       // the script looks at it
	decisive   bool       // if it is a failure, it is the script's own status
	pipe       syntax.Pos // of the | that follows a member of a pipeline, or of what ends another subshell
	background bool
	embedded   bool // in a function or a substitution, whose user may look at it
}

type insertion struct {
	at   uint
	text string
}

type rewriter struct {
	script        string
	isBash        bool
	readsStatus   bool // the script uses $?
	dropsJobs     bool // it waits for its jobs, and never asks for one by the number that a subshell would change
	functions     []string
	fates         map[*syntax.Stmt]fate
	insertions    []insertion
	watched       []string
	needsFunction bool
}

// rewrite returns the new script and the commands that it watches. It only inserts text, and keeps every line
// at its number. A script that cannot be parsed is left for its shell to refuse.
func rewrite(script string, isBash bool) (string, []string) {
	file := parse(script)
	if file == nil {
		return script, nil
	}
	r := &rewriter{script: script, isBash: isBash, fates: map[*syntax.Stmt]fate{}}
	r.readsStatus = strings.Contains(script, "$?")
	r.dropsJobs = strings.Contains(script, "wait") && !jobControl().MatchString(script)
	r.list(file.Stmts, fate{decisive: true})
	syntax.Walk(file, r.visit)

	var out strings.Builder
	if r.needsFunction {
		out.WriteString(programFailed)
	}
	slices.SortStableFunc(r.insertions, func(a, b insertion) int { return int(a.at) - int(b.at) })
	done := uint(0)
	for _, insert := range r.insertions {
		out.WriteString(script[done:insert.at] + insert.text)
		done = insert.at
	}
	return out.String() + script[done:], r.watched
}

func parse(script string) *syntax.File {
	if strings.Count(script, "(")+strings.Count(script, "{") > maxNesting {
		return nil
	}
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX} {
		file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
		if err == nil {
			return file
		}
	}
	return nil
}

// visit sees each statement after the one that holds it.
func (r *rewriter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CmdSubst:
		r.list(node.Stmts, fate{embedded: true})
		return !node.Backquotes || !strings.Contains(r.text(node), `\`) // the shell reads those twice
	case *syntax.ProcSubst:
		r.list(node.Stmts, fate{embedded: true, pipe: node.Rparen}) // nothing can look at its status
	case *syntax.Stmt:
		f := r.fates[node]
		if f.tested || node.Negated {
			return false
		}
		if node.Background {
			f.background, f.decisive = true, false
		}
		if node.Background && r.dropsJobs {
			f.pipe = node.Semicolon
		}
		if f.pipe.IsValid() && !isPipeline(node.Cmd) {
			r.watchMember(node, f)
			f.pipe, f.decisive = syntax.Pos{}, true
		}
		return r.statement(node, f)
	}
	return true
}

// statement hands a statement's fate down, and reports whether there is more to watch within it.
func (r *rewriter) statement(statement *syntax.Stmt, f fate) bool {
	lost := f
	lost.decisive = false
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		r.watchProgram(statement, command, f)
	case *syntax.BinaryCmd:
		left := f
		if command.Op == syntax.OrStmt {
			left.tested = !r.onlyFails(command.Y)
			left.decisive = true
		}
		if isPipeline(command) {
			left.pipe = command.OpPos
		}
		r.fates[command.X], r.fates[command.Y] = left, f
	case *syntax.Block:
		r.list(command.Stmts, f)
	case *syntax.Subshell:
		r.list(command.Stmts, f)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			r.list(branch.Cond, fate{tested: true})
			r.list(branch.Then, f)
		}
	case *syntax.CaseClause:
		for _, item := range command.Items {
			r.list(item.Stmts, f)
		}
	case *syntax.WhileClause:
		r.list(command.Cond, fate{tested: true})
		r.list(command.Do, lost)
	case *syntax.ForClause:
		r.list(command.Do, lost)
	case *syntax.FuncDecl:
		if command.Name != nil {
			r.functions = append(r.functions, command.Name.Value)
		}
		r.fates[command.Body] = fate{embedded: true}
	case *syntax.TimeClause:
		r.fates[command.Stmt] = fate{embedded: true}
		return r.isBash // elsewhere time is a program, and only words can follow it
	case *syntax.CoprocClause:
		return false
	}
	return true
}

// list gives the fate of a list to its last statement. The status of the others is lost.
func (r *rewriter) list(statements []*syntax.Stmt, f fate) {
	for i, statement := range statements {
		own := f
		if i < len(statements)-1 {
			own.pipe = syntax.Pos{}
		}
		own.decisive = f.decisive && i == len(statements)-1
		r.fates[statement] = own
	}
}

// onlyFails reports whether a statement passes a failure on, as in A || exit 1, and so excuses none.
func (r *rewriter) onlyFails(statement *syntax.Stmt) bool {
	return statement.Cmd != nil && passesFailureOn().MatchString(r.text(statement.Cmd))
}

var passesFailureOn = lazyregexp.New(`^exit( +[1-9]\d*)?$`)

func isPipeline(command syntax.Command) bool {
	binary, isBinary := command.(*syntax.BinaryCmd)
	return isBinary && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll)
}

func (r *rewriter) watchMember(member *syntax.Stmt, f fate) {
	excused := brokenPipe
	if f.background {
		excused = brokenPipeOrEnded
	}
	start, end := member.Pos().Offset(), f.pipe.Offset()
	r.watch(start, end, fmt.Sprintf(memberStart, excused, len(r.watched)), memberEnd)
}

func (r *rewriter) watchProgram(statement *syntax.Stmt, call *syntax.CallExpr, f fate) {
	if f.decisive || f.background || f.embedded || r.readsStatus || len(call.Args) == 0 {
		return
	}
	name := call.Args[0].Lit()
	if slices.Contains(strings.Fields(unwatched), name) || slices.Contains(r.functions, name) {
		return
	}
	start, end := call.Pos().Offset(), call.End().Offset()
	for _, redirect := range statement.Redirs {
		start, end = min(start, redirect.Pos().Offset()), max(end, redirect.Word.End().Offset())
	}
	r.needsFunction = true
	r.watch(start, end, programStart, fmt.Sprintf(programEnd, len(r.watched)))
}

func (r *rewriter) watch(start, end uint, before, after string) {
	r.insertions = append(r.insertions, insertion{start, before}, insertion{end, after})
	r.watched = append(r.watched, strings.Join(strings.Fields(r.script[start:end]), " "))
}

func (r *rewriter) text(node syntax.Node) string {
	return r.script[node.Pos().Offset():node.End().Offset()]
}
