package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

const repository = "../.."

// docPage is the README or a page under docs, as far as the tests look at it.
type docPage struct {
	path     string // from the repository's root
	examples []example
	spans    []string // inline code
	links    []string
	anchors  []string
}

// example is a code block, or a table cell that holds one whole command.
type example struct {
	language, text string
	// file is set when the sentence before ends with "as `FILE`:" or "in `FILE`:".
	file string
}

var (
	namesFile    = regexp.MustCompile("(?:as|in)\\s+`([^` ]+\\.\\w+)`:$")
	startsPrompt = regexp.MustCompile(`(?m)^\$ `)
	startsCall   = regexp.MustCompile(`(?m)^(sudo )?perfrig [a-z-]`)
	placeholder  = regexp.MustCompile(`…|\b[A-Z]+\b`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func docPages(t *testing.T) []docPage {
	var pages []docPage
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(repository, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parsePage(strings.TrimPrefix(filepath.ToSlash(path), repository+"/"), source))
		}
	}
	return pages
}

func parsePage(path string, source []byte) docPage {
	page := docPage{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			page.anchors = append(page.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(textOf(node, source)), ""), " ", "-"))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			page.examples = append(page.examples, codeBlock(node, string(node.Language(source)), source))
		case *ast.CodeBlock:
			page.examples = append(page.examples, codeBlock(node, "", source))
		case *ast.CodeSpan:
			span := textOf(node, source)
			page.spans = append(page.spans, span)
			// The reference's tables name commands, while the others give examples.
			if node.Parent().Kind() == tables.KindTableCell && node.Parent().ChildCount() == 1 && !strings.Contains(path, "reference/") &&
				startsCall.MatchString(span) && !placeholder.MatchString(span) {
				page.examples = append(page.examples, example{language: "sh", text: span})
			}
		}
		return ast.WalkContinue, nil
	})
	return page
}

// codeBlock goes by the content where it can, so that no command escapes by its block's label.
func codeBlock(node ast.Node, language string, source []byte) example {
	block := example{language: language, text: string(node.Lines().Value(source))}
	switch {
	case startsPrompt.MatchString(block.text):
		block.language = "console"
	case startsCall.MatchString(block.text), language == "bash", language == "shell":
		block.language = "sh"
	}
	if before, ok := node.PreviousSibling().(*ast.Paragraph); ok {
		if match := namesFile.FindSubmatch(bytes.TrimSpace(before.Lines().Value(source))); match != nil {
			block.file = string(match[1])
		}
	}
	return block
}

func textOf(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(textOf(child, source))
	}
	return all.String()
}
