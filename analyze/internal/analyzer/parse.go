package analyzer

import (
	"context"
	"errors"
	"io"

	"github.com/perfrig/perfrig/internal/input"
)

// FileError is what is wrong with one file. Callers find the file with errors.As, never in the text.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Fault names the file in an error, which must not be nil.
func (f *File) Fault(err error) error { return &FileError{Path: f.Path, Err: err} }

// Parse streams a file through a parser, and names the file in any error.
func Parse[T any](file *File, parse func(io.Reader) (T, error)) (parsed T, err error) {
	r, err := file.Open()
	if err != nil {
		return parsed, err
	}
	defer r.Close()
	if parsed, err = parse(r); err != nil {
		err = file.Fault(err)
	}
	return parsed, err
}

// EachText is EachFile for a format that is read once, from start to end, and gives one result.
func EachText(
	ctx context.Context, subject *Subject, explain func(*Execution, *File, io.Reader) (Result, error),
) ([]Result, error) {
	return EachFile(ctx, subject, func(execution *Execution, file *File) ([]Result, error) {
		text, err := file.Open()
		if err != nil {
			return nil, err
		}
		defer text.Close()
		result, err := explain(execution, file, input.Until(ctx, text))
		if err != nil {
			return nil, err
		}
		return []Result{result}, nil
	})
}

// EachExecution explains the subject's executions one by one, and says in each
// result which it is of. One that is bad does not cost the others.
func EachExecution(
	ctx context.Context, subject *Subject, explain func(*Execution) ([]Result, error),
) ([]Result, error) {
	var all []Result
	var faults []error
	for _, execution := range subject.Executions {
		results, err := explain(execution)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		faults = append(faults, err)
		for _, result := range results {
			result.Execution = execution
			all = append(all, result)
		}
	}
	return all, errors.Join(faults...)
}

// EachFile is EachExecution for every file. It also says in each result and error which file it is of.
func EachFile(
	ctx context.Context, subject *Subject, explain func(*Execution, *File) ([]Result, error),
) ([]Result, error) {
	return EachExecution(ctx, subject, func(execution *Execution) ([]Result, error) {
		var all []Result
		var faults []error
		for _, file := range execution.Files {
			results, err := explain(execution, file)
			if ctx.Err() != nil {
				break
			}
			if err != nil {
				faults = append(faults, file.Fault(err))
			}
			for _, result := range results {
				result.Source = file.Path
				if len(execution.Files) > 1 {
					result.Label("file", file.Name)
				}
				all = append(all, result)
			}
		}
		return all, errors.Join(faults...)
	})
}
