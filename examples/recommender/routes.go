package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strconv"

	"github.com/cairn/cairn"
)

const listLength = 3

// routes has no logins: put an application's own in front of it.
func routes(shop Shop) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /books", endpoint(func(r *http.Request) (any, error) {
		price, err := parsePrice(r.FormValue("price"))
		if err != nil {
			return nil, err
		}
		return "stocked", shop.Stock(r.FormValue("book"), r.FormValue("title"), price)
	}))
	mux.Handle("POST /orders", endpoint(func(r *http.Request) (any, error) {
		return "bought", shop.Buy(r.Context(), r.FormValue("customer"), r.FormValue("book"))
	}))
	mux.Handle("GET /customers/{id}/recommended", endpoint(func(r *http.Request) (any, error) {
		budget, err := parsePrice(cmp.Or(r.FormValue("budget"), "1e9"))
		if err != nil {
			return nil, err
		}
		return shop.Recommend(r.Context(), r.PathValue("id"), budget, listLength)
	}))
	mux.Handle("GET /books/{id}/related", endpoint(func(r *http.Request) (any, error) {
		return shop.Related(r.Context(), r.PathValue("id"), listLength)
	}))
	return mux
}

func parsePrice(text string) (float64, error) {
	price, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %q is not a price", cairn.ErrInvalid, text)
	}
	return price, nil
}

// An endpoint answers with a value as JSON, or with the status that fits its error.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch answer, err := e(r); {
	case errors.Is(err, cairn.ErrNoNode):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, cairn.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		log.Print(r.Pattern, ": ", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // It fails only if the client has left.
	}
}
