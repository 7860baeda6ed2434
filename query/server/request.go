package server

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/refusal"
)

func (h *Handler) readBody(ctx context.Context, w http.ResponseWriter, r *http.Request, into any) error {
	if r.URL.RawQuery != "" {
		return refusal.Errorf("%s takes its request as JSON in the body, and no query string", r.URL.Path)
	}
	return h.readJSON(ctx, w, r, into)
}

func (h *Handler) readJSON(ctx context.Context, w http.ResponseWriter, r *http.Request, into any) error {
	if r.ContentLength == 0 {
		return nil
	}
	body, err := h.openBody(ctx, w, r, h.limits.BodyBytes)
	if err != nil {
		return err
	}
	defer body.stop()
	buffer := buffers.Get().(*bytes.Buffer)
	defer release(buffer)
	if _, err := buffer.ReadFrom(body); err != nil {
		return err
	}
	return decode(buffer.Bytes(), into)
}

// decode reads one JSON value, and refuses a field that it does not know: a misspelt filter must not be ignored.
func decode(data []byte, into any) error {
	if err := vet(data); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		where := "the request"
		if wrong.Field != "" {
			where = strconv.Quote(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:])
		}
		return refusal.Errorf("%s needs %s, and has the %.80s", where, describeType(wrong.Type), wrong.Value)
	}
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return refusal.Errorf("the request is not JSON: at byte %d, %v", syntax.Offset, syntax)
	}
	if wrong, is := errors.AsType[*time.ParseError](err); is {
		return refusal.Errorf("write the time %.80q in full, as in 2024-02-29T12:00:00Z", wrong.Value)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return refusal.Errorf("the request's JSON ends too soon")
	case err != nil:
		return refusal.Errorf("in the request: %.400s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return refusal.Errorf("text follows the request's JSON")
	}
	return nil
}

func describeType(t reflect.Type) string {
	switch value := reflect.New(t).Elem(); {
	case isText(t):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case value.CanInt(), value.CanUint():
		return "a whole number"
	case value.CanFloat():
		return "a number in the range of a " + t.Name()
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return "an object"
}

// vet refuses deep nesting, and text that encoding/json would mend, since two ids could become one that way.
func vet(data []byte) error {
	if !utf8.Valid(data) {
		return refusal.Errorf("the request is not UTF-8")
	}
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			if first := escapedUnit(data[i:]); utf16.IsSurrogate(first) {
				if i += len(`\uD83D`); utf16.DecodeRune(first, escapedUnit(data[i:])) == utf8.RuneError {
					return refusal.Errorf(`the request has \u%04x, which is half a character`, first)
				}
			}
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > MaxNesting {
				return refusal.Errorf("the request nests deeper than the limit of %d", MaxNesting)
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return nil
}

// escapedUnit returns the XXXX of data that starts with \uXXXX, or else 0.
func escapedUnit(data []byte) rune {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(data[2:6]), 16, 16) // What is not a number is the decoder's to report.
	return rune(unit)
}

// readQuery fills a struct from the query string and the path's wildcards, by the JSON names of its fields.
func readQuery(r *http.Request, into any) error {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refusal.Errorf("in the query string: %v", err)
	}
	target := reflect.ValueOf(into).Elem()
	for _, field := range jsonFields(target.Type()) {
		name, optional := jsonName(field)
		texts := values[name]
		if wildcard := r.PathValue(name); wildcard != "" {
			texts = []string{wildcard}
		}
		if len(texts) == 0 && !optional {
			return refusal.Errorf("%s needs the parameter %s", r.URL.Path, name)
		}
		if len(texts) > 1 && field.Type.Kind() != reflect.Slice {
			return refusal.Errorf("the parameter %s is given twice", name)
		}
		for _, text := range texts {
			if err := setParameter(target.FieldByIndex(field.Index), text); err != nil {
				return refusal.Errorf("the parameter %s: %v", name, err)
			}
		}
		delete(values, name)
	}
	for name := range values {
		return refusal.Errorf("%s has no parameter %.80q", r.URL.Path, name)
	}
	return nil
}

func setParameter(field reflect.Value, text string) error {
	if custom, is := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); is {
		return custom.UnmarshalText([]byte(text))
	}
	switch {
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return setParameter(field.Elem(), text)
	case field.Kind() == reflect.Slice:
		field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
		return setParameter(field.Index(field.Len()-1), text)
	case field.Kind() == reflect.String:
		field.SetString(text)
	case json.Unmarshal([]byte(text), field.Addr().Interface()) != nil:
		return refusal.Errorf("it needs %s, not %.80q", describeType(field.Type()), text)
	}
	return nil
}
