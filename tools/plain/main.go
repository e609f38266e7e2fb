// Plain reports statements that do two unrelated things, which no linter of golangci-lint looks for.
//
//	go -C tools run ./plain FILE...
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"slices"
)

func main() {
	found := false
	for _, path := range os.Args[1:] {
		source, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		faults, err := faultsIn(path, source)
		if err != nil {
			log.Fatal(err)
		}
		for _, fault := range faults {
			fmt.Println(fault)
			found = true
		}
	}
	if found {
		os.Exit(1)
	}
}

// faultsIn returns a message with its position for each statement that is not plain.
func faultsIn(path string, source []byte) (faults []string, err error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if fault := faultOf(node); fault != "" {
			faults = append(faults, fmt.Sprintf("%s: %s", files.Position(node.Pos()), fault))
		}
	}
	return faults, nil
}

func faultOf(node ast.Node) string {
	const mostValues = 2
	switch node := node.(type) {
	case *ast.IfStmt:
		return faultOfOpening(node.Init, []ast.Expr{node.Cond})
	case *ast.SwitchStmt:
		return faultOfOpening(node.Init, testsOf(node))
	case *ast.AssignStmt:
		if len(node.Rhs) > mostValues {
			return fmt.Sprintf("one statement assigns more than %d values", mostValues)
		}
	}
	return ""
}

// testsOf returns the expressions that decide a switch.
func testsOf(statement *ast.SwitchStmt) []ast.Expr {
	if statement.Tag != nil {
		return []ast.Expr{statement.Tag}
	}
	var tests []ast.Expr
	for _, clause := range statement.Body.List {
		tests = append(tests, clause.(*ast.CaseClause).List...)
	}
	return tests
}

// faultOfOpening allows one thing before the semicolon of an if or a switch: getting the value that is then tested.
func faultOfOpening(opening ast.Stmt, tests []ast.Expr) string {
	if opening == nil {
		return ""
	}
	assignment, ok := opening.(*ast.AssignStmt)
	switch {
	case !ok || assignment.Tok != token.DEFINE && assignment.Tok != token.ASSIGN:
		return "the statement before the semicolon belongs on a line of its own"
	case assignment.Tok == token.ASSIGN && len(assignment.Rhs) > 1:
		return "several assignments before the semicolon belong on lines of their own"
	case !slices.ContainsFunc(assignment.Lhs, func(variable ast.Expr) bool { return mention(tests, variable) }):
		return "nothing that is assigned before the semicolon is tested after it"
	}
	return ""
}

func mention(tests []ast.Expr, variable ast.Expr) bool {
	name := types.ExprString(variable)
	for _, test := range tests {
		for node := range ast.Preorder(test) {
			if part, ok := node.(ast.Expr); ok && types.ExprString(part) == name {
				return true
			}
		}
	}
	return false
}
