package tracy

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

const (
	columns = "name,src_file,src_line,ns_since_start,exec_time_ns"
	newest  = columns + ",thread,value\n"
)

// describe gives name, self, inclusive and count of each row, then the warnings' codes.
func describe(text string) string {
	section, err := resultOf(strings.NewReader(text), "z.csv", analyzer.Options{Charts: true})
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	var parts []string
	for _, row := range section.Tables[0].Rows {
		parts = append(parts, fmt.Sprint(row["name"], " ", row["self"], row["inclusive"], row["count"]))
	}
	for _, finding := range section.Findings {
		if finding.Level == "warning" {
			parts = append(parts, finding.Code)
		}
	}
	return strings.Join(parts, "; ")
}

func TestEachFormOfTheExportIsRead(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"threads do not nest":   {columns + ",thread\na,f,1,0,100,1\nb,f,2,10,30,1\nb,f,2,10,20,2\n", "a 70 100 1; b 50 50 2"},
		"recursion counts once": {newest + "a,f,1,10,30,1,\na,f,1,0,100,1,\n", "a 100 100 2"},
		"commas are not quoted": {newest + "map<1,2,3>,f,1,0,9,1,at 1,2,3,4,5,6\n", "map<1,2,3> 9 9 1"},
		"a spreadsheet quotes":  {newest + `"a,b",f,1,0,9,1,` + "\r\n", "a,b 9 9 1"},
		"another separator":     {strings.ReplaceAll(newest+"a,f,1,0,9,1,\n", ",", ";"), "a 9 9 1"},
		"plots are no zones":    {newest + "a,f,1,0,9,1,\nfps,,,5,,,60.000000\n", "a 9 9 1"},
		"no thread column":      {columns + "\na,f,1,0,100\nb,f,2,10,30\n", "a <nil> 100 1; b <nil> 30 1"},
		"totals": {
			"name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns\na,f,1,900,12.500000,3,300,100,500,200.000000\n",
			"a <nil> 900 3",
		},
		"a row of sums":   {newest + "Total,f,1,0,9,1,\nb,f,2,10,5,1,\nTotal,,3,10,14,2,\n", "Total 9 9 1; b 5 5 1; tracy_lines_skipped"},
		"unfinished zone": {newest + "a,f,1,0,9,1,\nb,f,1,5,-6,1,\n", "a 9 9 1; tracy_lines_skipped"},
		"cut":             {newest + "a,f,1,0,9,1,\nb,f,1,5,6", "a 9 9 1; tracy_lines_skipped; tracy_cut"},
	} {
		if got := describe(test.text); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnyNameAndValueKeepTheirColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z]([a-z <>(),:]|,[0-9]>)*`).Draw(t, "name")
		value := rapid.StringMatching(`([a-z0-9 ]+,?)*`).Draw(t, "value")
		if got, want := describe(newest+name+",a.cpp,3,5,70,1,"+value+"\n"), name+" 70 70 1"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(newest + "a,f,1,0,9,1,x\n")
	f.Add(columns + "\na,f,1,0,9\n")
	f.Fuzz(func(t *testing.T, text string) {
		result, err := resultOf(strings.NewReader(text), "z.csv", analyzer.Options{Charts: true})
		if err != nil {
			return
		}
		for _, row := range result.Tables[0].Rows {
			if self, nested := row["self"].(int64); nested && (self < 0 || self > row["inclusive"].(int64)) {
				t.Errorf("self time is no part of the inclusive time: %v", row)
			}
		}
	})
}
