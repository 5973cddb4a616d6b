// Package profile explains sampled stacks.
//
// Every source becomes a stacks.Profile first, so the tables and the flame
// graph are written once.
package profile

import "github.com/perfrig/perfrig/analyze/internal/analyzer"

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{collapsed{}} }
