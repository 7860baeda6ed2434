package graphio

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/kv"
)

// In JSON a float always has a point or an exponent, and the types that JSON lacks are objects with one of these keys.
const (
	timeKey   = "$time"
	vectorKey = "$vector"
	sparseKey = "$sparse"
)

func parseJSON(text string) (parsed any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&parsed); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the JSON does not end on its line")
	} else if err != nil {
		return nil, fmt.Errorf("not JSON: %w", err)
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("text follows the JSON")
	}
	return parsed, checkNesting(parsed, 1)
}

func checkNesting(parsed any, depth int) (err error) {
	if depth > MaxNesting {
		return errNesting
	}
	list, _ := parsed.([]any)
	for i := 0; i < len(list) && err == nil; i++ {
		err = checkNesting(list[i], depth+1)
	}
	object, _ := parsed.(map[string]any)
	for _, member := range object {
		if err == nil {
			err = checkNesting(member, depth+1)
		}
	}
	return err
}

func parseJSONObject(text string) (map[string]any, error) {
	parsed, err := parseJSON(text)
	object, is := parsed.(map[string]any)
	if err == nil && !is {
		err = errors.New("the line is not a JSON object")
	}
	return object, err
}

func parseJSONValue(text string) (any, error) {
	parsed, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	return fromJSON(parsed)
}

// fromJSON turns parsed JSON into a property's value. An ordinary object is kept as its text.
func fromJSON(parsed any) (_ any, err error) {
	switch parsed := parsed.(type) {
	case json.Number:
		if whole, err := parsed.Int64(); err == nil {
			return whole, nil
		}
		if !strings.ContainsAny(string(parsed), ".eE") {
			return string(parsed), nil // A float would round it.
		}
		return parsed.Float64()
	case []any:
		for i := 0; i < len(parsed) && err == nil; i++ {
			parsed[i], err = fromJSON(parsed[i])
		}
		return parsed, err
	case map[string]any:
		return fromJSONObject(parsed)
	}
	return parsed, nil
}

func fromJSONObject(object map[string]any) (any, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return nil, err
	}
	if len(object) != 1 || object[timeKey] == nil && object[vectorKey] == nil && object[sparseKey] == nil {
		return strings.TrimSpace(text.String()), nil
	}
	var tagged struct {
		Time   time.Time `json:"$time"`
		Vector []float32 `json:"$vector"`
		Sparse kv.Sparse `json:"$sparse"`
	}
	err := json.Unmarshal([]byte(text.String()), &tagged)
	switch {
	case object[timeKey] != nil:
		return tagged.Time, err
	case object[vectorKey] != nil:
		return tagged.Vector, err
	}
	return tagged.Sparse, err
}

// appendJSON writes a stored value so that fromJSON gives it back.
func appendJSON(to []byte, value any) (_ []byte, err error) {
	switch typed := value.(type) {
	case float64:
		return appendFloat(to, typed), nil
	case []any:
		to = append(to, '[')
		for i := 0; i < len(typed) && err == nil; i++ {
			if i > 0 {
				to = append(to, ',')
			}
			to, err = appendJSON(to, typed[i])
		}
		return append(to, ']'), err
	case time.Time:
		value = map[string]any{timeKey: value}
	case []float32:
		value = map[string]any{vectorKey: value}
	case kv.Sparse:
		value = map[string]any{sparseKey: value}
	}
	encoded, err := json.Marshal(value)
	return append(to, encoded...), err
}

// appendFloat writes a number that does not read as an integer.
func appendFloat(to []byte, number float64) []byte {
	text := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return append(to, text...)
}
