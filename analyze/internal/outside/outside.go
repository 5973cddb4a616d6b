// Package outside is one family of analyzers.
package outside

import "github.com/perfrig/perfrig/analyze/internal/analyzer"

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return nil }
