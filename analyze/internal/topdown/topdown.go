// Package topdown is one family of analyzers.
package topdown

import "github.com/perfrig/perfrig/analyze/internal/analyzer"

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return nil }
