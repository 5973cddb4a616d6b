package gitstate

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Plain runs the git in PATH, as this process's user.
func Plain() Git {
	return func(ctx context.Context, args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, args[0], args[1:]...)
	}
}

// describe adds the commit's first parent and its date. It reads the object itself,
// since a shallow clone's log hides the parent.
func (g Git) describe(ctx context.Context, dir string, state *rundir.Git) {
	object, _ := g.run(ctx, dir, "cat-file", "commit", state.Commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.Lines(header) {
		fields := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "parent ") && state.Parent == "":
			state.Parent = fields[len(fields)-1]
		case strings.HasPrefix(line, "committer ") && len(fields) > 2:
			if seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64); err == nil && seconds < 1e11 {
				state.Committed = time.Unix(seconds, 0).UTC()
			}
		}
	}
}

// mostCommits bounds a range, which run.json lists.
const mostCommits = 20_000

// Range lists the commits of OLD..NEW along first parents, from the oldest, and ahead of them the parent of that.
// This is OLD itself, or where the branch of OLD has left them.
func (g Git) Range(ctx context.Context, dir, typed string) ([]resolved.Commit, error) {
	older, newer, isRange := strings.Cut(typed, "..")
	switch {
	case !isRange || older == "" || strings.HasPrefix(newer, "."):
		return nil, fmt.Errorf("%q is no range of commits; write it as OLD..NEW, such as v1.2..main", typed)
	case Top(dir) == "":
		return nil, fmt.Errorf("bisect needs a git checkout, and %s is in none", dir)
	}
	ends := []string{older, cmp.Or(newer, "HEAD")}
	for i, name := range ends {
		id, err := g.run(ctx, Top(dir), "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		if err != nil {
			return nil, fmt.Errorf("%q is no commit in %s; check the name, or fetch it", name, Top(dir))
		}
		ends[i] = strings.TrimSpace(id)
	}
	between, err := g.run(ctx, Top(dir), "rev-list", "--first-parent", "--count", ends[0]+".."+ends[1])
	count, _ := strconv.Atoi(strings.TrimSpace(between))
	switch {
	case err != nil:
		return nil, err
	case count == 0:
		return nil, fmt.Errorf("%s holds no commit; the older end comes first", typed)
	case count > mostCommits:
		return nil, fmt.Errorf("%s holds %d commits, and bisect takes at most %d", typed, count, mostCommits)
	}
	log, err := g.run(ctx, Top(dir), "rev-list", "--first-parent", "--oneline", "--no-abbrev-commit",
		"--max-count="+strconv.Itoa(count+1), ends[1])
	if err != nil {
		return nil, err
	}
	var commits []resolved.Commit
	for line := range strings.Lines(log) {
		id, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits = append(commits, resolved.Commit{ID: id, Subject: subject})
	}
	if len(commits) <= count {
		return nil, fmt.Errorf("the first parents of %s do not reach %s; if the clone is shallow, fetch more",
			typed, older)
	}
	slices.Reverse(commits)
	return commits, nil
}

// Excerpt makes a repository in dir that holds some commits of the checkout at top, and nothing older.
func (g Git) Excerpt(ctx context.Context, top, dir string, commits []resolved.Commit) error {
	if _, err := g.run(ctx, dir, "init", "--quiet", "--template="); err != nil {
		return err
	}
	newest := commits[len(commits)-1].ID + ":refs/heads/bisect"
	_, err := g.run(ctx, dir, "-c", "protocol.version=2", "fetch", "--quiet", "--keep", "--no-tags", "--update-shallow",
		"--no-auto-gc", "--depth="+strconv.Itoa(len(commits)), "--", top, newest)
	return err
}
