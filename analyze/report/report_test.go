package report

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestARowIsReadBackAsItWasWritten(t *testing.T) {
	var got Row
	err := json.Unmarshal([]byte(`{"params": {"n": "1"}, "time": 2.5, "file": "a.c"}`), &got)
	if want := (Row{"params": map[string]string{"n": "1"}, "time": 2.5, "file": "a.c"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}
