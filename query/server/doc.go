// Package server puts a database behind JSON over HTTP. docs/server.md describes the endpoints, and a running handler
// does so at openapi.json.
//
// A [Handler] can be mounted in any [http.ServeMux], under a prefix with [http.StripPrefix], or run by itself with
// [Handler.Serve]. Unless it is given a token or an authorizer, it answers only programs on its own machine.
package server
