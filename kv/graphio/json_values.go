package graphio

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cairn/cairn/internal/jsonvalue"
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

// fromJSON turns parsed JSON into a property's value. An ordinary object, or an integer that a float would round, is
// kept as its text.
func fromJSON(parsed any) (any, error) {
	return jsonvalue.Decode(parsed, func(other any) (any, error) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(other)
		return strings.TrimSpace(text.String()), err
	})
}
