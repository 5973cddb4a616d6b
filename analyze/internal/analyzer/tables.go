package analyzer

import "github.com/perfrig/perfrig/analyze/report"

// Listing declares a table whose rows a comparison cannot match with those of another run.
func Listing(name, title string, columns ...report.Column) Table {
	return Table{Name: name, Title: title, Columns: columns}
}

// Keyed declares a table whose key is its first column.
func Keyed(name, title string, columns ...report.Column) Table {
	return Listing(name, title, columns...).By(columns[0].Name)
}

// By is the table with these columns as its key.
func (t Table) By(key ...string) Table {
	t.Key = key
	return t
}

// Uncut is the table with rows that only make sense together, so that --top leaves them alone.
func (t Table) Uncut() Table {
	t.Whole = true
	return t
}

// InDetail is the table, kept out of the short terminal report.
func (t Table) InDetail() Table {
	t.Detail = true
	return t
}

// Pick gives those of some cells for which the table has a column, so that several tables can share one kind of row.
func (t Table) Pick(cells report.Row) report.Row {
	row := report.Row{}
	for _, column := range t.Columns {
		if cell := cells[column.Name]; cell != nil {
			row[column.Name] = cell
		}
	}
	return row
}
