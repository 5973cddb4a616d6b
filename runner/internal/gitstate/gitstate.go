// Package gitstate reads a checkout, and makes work trees of its commits.
//
// Nothing here writes to the user's repository. A work tree is a clone that
// borrows its objects, since git worktree would leave an entry behind there
// whenever perfrig is killed.
package gitstate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
)

// Git prepares a command, which lets the caller choose the user it runs as.
type Git func(ctx context.Context, args ...string) *exec.Cmd

// State returns the commit of the checkout that holds dir, and whether tracked
// files differ from it. It is nil outside a checkout.
func (g Git) State(ctx context.Context, dir string) *rundir.Git {
	if Top(dir) == "" {
		return nil
	}
	// A huge tree on a network file system must not hold the run up.
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	status, err := g.run(limited, dir, "--no-optional-locks", "status", "--porcelain=v2", "--branch",
		"--untracked-files=no", "--no-ahead-behind")
	if err != nil {
		if commit, err := g.run(ctx, dir, "rev-parse", "--verify", "HEAD"); err == nil {
			return &rundir.Git{Commit: strings.TrimSpace(commit)}
		}
		return nil
	}
	state := &rundir.Git{Dirty: new(false)}
	for line := range strings.Lines(status) {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			state.Commit = strings.TrimSpace(commit)
		} else if !strings.HasPrefix(line, "#") {
			state.Dirty = new(true)
		}
	}
	if state.Commit == "(initial)" {
		return nil
	}
	g.describe(ctx, dir, state)
	return state
}

// Physical follows the links in a path, as git does. Its end need not exist.
func Physical(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	if filepath.Dir(dir) == dir {
		return dir
	}
	return filepath.Join(Physical(filepath.Dir(dir)), filepath.Base(dir))
}

// Top is the physical root of the checkout that holds dir, or "".
func Top(dir string) string {
	for dir = Physical(dir); ; {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// CheckOut makes a work tree of a commit of the checkout at top, with those of
// its submodules that are checked out there.
func (g Git) CheckOut(ctx context.Context, top, commit, tree string) error {
	if _, err := g.run(ctx, top, "clone", "--quiet", "--shared", "--no-checkout", "--", top, tree); err != nil {
		return err
	}
	if _, err := g.run(ctx, tree, "cat-file", "-e", commit); err != nil {
		// A shallow checkout lends no objects, and its clone has only its branches and tags.
		_, _ = g.run(ctx, tree, "fetch", "--quiet", "--update-shallow", "--", top, commit) // the checkout tells
	}
	if _, err := g.run(ctx, tree, "checkout", "--quiet", "--detach", commit, "--"); err != nil {
		return err
	}
	// Git succeeds even where it could not read a file's content.
	if absent, err := g.run(ctx, tree, "ls-files", "--deleted"); err != nil {
		return err
	} else if first, _, some := strings.Cut(absent, "\n"); some {
		return fmt.Errorf("%s lacks the content of %s; in a partial clone, git archive %s >/dev/null fetches it",
			top, first, commit)
	}
	files, err := g.run(ctx, tree, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(files, "\x00") {
		details, path, _ := strings.Cut(entry, "\t")
		fields, module := strings.Fields(details), filepath.Join(top, path)
		if len(fields) == 3 && fields[0] == "160000" && Top(module) == module {
			if err := g.CheckOut(ctx, module, fields[1], filepath.Join(tree, path)); err != nil {
				return fmt.Errorf("submodule %s: %w", path, err)
			}
		}
	}
	return nil
}

// LeadingTo returns the files of a work tree that may lead to a folder by its absolute
// path: all links, and the shell scripts and build files that hold it.
func (g Git) LeadingTo(ctx context.Context, tree, folder string) ([]string, error) {
	entries, err := g.run(ctx, tree, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	var files []string
	for entry := range strings.SplitSeq(entries, "\x00") {
		_, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, "120000 ") {
			files = append(files, path)
		}
	}
	found, err := g.run(ctx, tree, "grep", "-I", "-l", "-z", "-F", "-e", folder, "--",
		"*.sh", "*[Mm]akefile", "*.mk", "*CMakeLists.txt", "*.cmake")
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() == 1 { // no file holds it
		return files, nil
	}
	return append(files, strings.FieldsFunc(found, func(r rune) bool { return r == 0 })...), err
}

func (g Git) run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := g(ctx, append([]string{"git", "-C", dir}, args...)...)
	// Within a git hook these point at the user's repository, whatever -C says.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stderr tools.Complaints
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return string(output), nil
}
