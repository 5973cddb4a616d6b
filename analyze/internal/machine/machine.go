// Package machine reads what the built-in workloads print.
package machine

import "github.com/perfrig/perfrig/analyze/internal/analyzer"

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return nil }
