package bench

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// maxScan is the most values of a scan.
const maxScan = 1000

// Param is a name that stands in the commands as {name}, with its values.
type Param struct {
	Name   string
	Values []string
}

// List reads values that are parted by commas. \, is a comma within one.
func List(name, values string) Param {
	const comma = "\x00" // no argument can hold it
	param := Param{Name: name}
	for value := range strings.SplitSeq(strings.NewReplacer(`\\`, `\`, `\,`, comma).Replace(values), ",") {
		param.Values = append(param.Values, strings.ReplaceAll(value, comma, ","))
	}
	return param
}

// Scan counts from least to most, in exact decimals so that the last value is never lost.
func Scan(name, least, most, step string) (Param, error) {
	decimal := regexp.MustCompile(`^[+-]?(\d+|\d*\.(\d+))$`)
	var numbers [3]big.Rat
	decimals := 0
	for i, text := range []string{least, most, cmp.Or(step, "1")} {
		parts := decimal.FindStringSubmatch(text)
		if parts == nil {
			return Param{}, fmt.Errorf("scan of %s: %q is not a number", name, text)
		}
		numbers[i].SetString(text)
		decimals = max(decimals, len(parts[2]))
	}
	value, end, by := &numbers[0], &numbers[1], &numbers[2]
	switch {
	case step == "" && decimals > 0:
		return Param{}, fmt.Errorf("scan of %s: fractions need a step, such as -D 0.1", name)
	case by.Sign() <= 0:
		return Param{}, fmt.Errorf("scan of %s: the step must be above 0", name)
	case value.Cmp(end) > 0:
		return Param{}, fmt.Errorf("scan of %s: %s is above %s", name, least, most)
	}
	param := Param{Name: name}
	for ; value.Cmp(end) <= 0; value.Add(value, by) {
		if len(param.Values) == maxScan {
			return Param{}, fmt.Errorf("scan of %s: more than %d values; take larger steps with -D", name, maxScan)
		}
		param.Values = append(param.Values, value.FloatString(decimals))
	}
	return param, nil
}

// matrix makes a list of each value that is not one word, which a recipe
// expands to several arguments, as in -L flags '-O1,-O2 -flto'.
func matrix(params []Param) object {
	var all object
	for _, param := range params {
		values := make([]any, len(param.Values))
		for i, value := range param.Values {
			values[i] = value
			if value == "" || strings.Contains(value, " ") {
				values[i] = append([]string{}, strings.Fields(value)...)
			}
		}
		all = append(all, member{param.Name, values})
	}
	return all
}
