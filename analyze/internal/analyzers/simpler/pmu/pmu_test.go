package pmu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

const header = "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles,cube_instr_busy,event_type\n"

func TestAShareIsARatioOfSums(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := header
	cycles, busy := map[string]float64{}, map[string]float64{}
	for id := range 200 {
		kernel, all := random.IntN(4), 1+random.IntN(1e6)
		cube := random.IntN(all)
		text += fmt.Sprintf("2,5,0x%016x,%d,0,%d,%d,2\n", id, kernel, all, cube)
		cycles[fmt.Sprint("cid", kernel)] += float64(all)
		busy[fmt.Sprint("cid", kernel)] += float64(cube)
	}
	c, err := parse(strings.NewReader(text + "2,5,0x1,1,0,77"))
	testenv.Must(t, err)
	section := c.result(nil)
	if len(section.Findings) != 1 || len(section.Tables[0].Rows) != 4 {
		t.Fatalf("got %+v", section)
	}
	for _, row := range section.Tables[0].Rows {
		name := row["kernel"].(string)
		if row["cycles"] != cycles[name] || math.Abs(row["cube"].(float64)-100*busy[name]/cycles[name]) > 1e-9 {
			t.Errorf("got %v, want %v of %v", row, busy[name], cycles[name])
		}
	}
}

func FuzzSharesAddUp(f *testing.F) {
	f.Add(header + "2,5,0x1,0,0,10,4,2\n2,5,0x2,1,1,30,0,2\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(strings.NewReader(text))
		if err != nil {
			return
		}
		if tables := c.result(nil).Tables; len(tables) > 0 {
			sum := 0.0
			for _, row := range tables[len(tables)-1].Rows {
				sum += row["share"].(float64)
			}
			if math.Abs(sum-100) > 1e-6 {
				t.Errorf("the shares add up to %v", sum)
			}
		}
	})
}
