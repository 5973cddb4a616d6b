package outputs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
)

var errNewestEmpty = errors.New("it is the newest output, and is empty, as when the test was killed or " +
	"the disk was full; name an older folder to read that")

// Newest gives the execution's files of one kind that are to be analyzed. An older
// run never stands in for a newer one that left nothing: that is an error.
func Newest(execution *analyzer.Execution, kind string) (files []File, err error) {
	for _, file := range execution.Files {
		if file.Format == kind || kind == HostLog && kindByName(file) == kind {
			files = append(files, Locate(execution, file))
		}
	}
	if execution.Record != nil || len(files) == 0 {
		return files, nil
	}
	for _, tree := range lists.GroupBy(inOutputFolders(execution), func(f File) string { return f.Given }) {
		last := slices.MaxFunc(tree, byAge)
		var chosen File
		for _, f := range files {
			if f.Given == last.Given && f.Case == last.Case && byAge(f, chosen) > 0 {
				chosen = f
			}
		}
		if empty := emptyAfter(tree, last, chosen, kind); empty != "" {
			err = errors.Join(err, &analyzer.FileError{Path: empty, Err: errNewestEmpty})
			chosen = File{}
		}
		files = slices.DeleteFunc(files, func(f File) bool {
			return f.isPicked() && f.Given == last.Given && f.Folder != chosen.Folder
		})
	}
	return files, err
}

// isPicked reports whether it is perfrig's choice to read the file, and not the user's.
func (f File) isPicked() bool { return f.IsLoose() && !f.Named && f.Folder != "" }

func byAge(a, b File) int { return cmp.Or(a.stamp.Compare(b.stamp), cmp.Compare(a.Folder, b.Folder)) }

// inOutputFolders lists simpler's files of every kind, the empty ones too.
func inOutputFolders(execution *analyzer.Execution) []File {
	var files []File
	for _, file := range execution.All {
		if kindByName(file) != "" {
			files = append(files, Locate(execution, file))
		}
	}
	return lists.Filter(files, func(f File) bool { return f.Folder != "" })
}

// emptyAfter finds what a run left empty in a tree: a file of the kind that is
// newer than the chosen one, or a folder that is newer than the last with files.
func emptyAfter(tree []File, last, chosen File, kind string) string {
	if !isUnder(last.Folder, last.Given) {
		return "" // the user named the folder
	}
	for _, f := range tree {
		isNewer := f.Case == last.Case && f.Folder != chosen.Folder && f.stamp.After(chosen.stamp)
		if isNewer && f.Size == 0 && kindByName(f.File) == kind {
			return f.Path
		}
	}
	parent := filepath.Dir(last.disk)
	entries, _ := os.ReadDir(parent) // an unreadable folder shows no newer run
	for _, entry := range entries {
		folder := filepath.Join(filepath.Dir(last.Folder), entry.Name())
		stamp := Locate(last.Execution, &analyzer.File{Path: filepath.Join(folder, "file")}).stamp
		if entry.IsDir() && stamp.After(last.stamp) && holdsNothing(filepath.Join(parent, entry.Name())) {
			return folder
		}
	}
	return ""
}

func holdsNothing(folder string) bool {
	return filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return fs.ErrExist
		}
		return err
	}) == nil
}
