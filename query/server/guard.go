package server

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
)

const anyHost = "*"

func (o *Options) guarded() bool { return o.Token != "" || o.Authorize != nil }

func (o *Options) checkAccess() error {
	switch {
	case o.Token != "" && len(o.Token) < MinTokenBytes:
		return refusal.Errorf("the token is easy to guess: it needs at least %d characters", MinTokenBytes)
	case strings.ContainsFunc(o.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return refusal.Errorf("the token must be printable ASCII without spaces")
	case slices.Contains(o.Hosts, anyHost) && !o.guarded():
		return refusal.Errorf("allowing any host name needs a token")
	}
	return nil
}

// checkHost turns away a web page whose own name has been pointed at this server (DNS rebinding). That cannot be done
// with an IP address.
func (o *Options) checkHost(r *http.Request) error {
	host := hostOf(r.Host)
	if address, err := netip.ParseAddr(host); err == nil && (o.guarded() || address.IsLoopback()) || isLoopback(host) {
		return nil
	}
	for _, allowed := range o.Hosts {
		if allowed == anyHost || strings.EqualFold(hostOf(allowed), host) {
			return nil
		}
	}
	return failure(service.ErrForbidden, "the server does not go by the name %.200q; allow it with --allow-host", host)
}

// checkOrigin turns away what a browser sends for a page of another origin. Unlike [http.CrossOriginProtection], it
// does so for GET too, which can cost much and shows by its timing what the database holds.
func checkOrigin(r *http.Request) error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	_, from, _ := strings.Cut(origin, "://")
	if site != "" && site != "same-origin" && site != "none" || origin != "" && !strings.EqualFold(from, r.Host) {
		return failure(service.ErrForbidden, "the server does not answer pages from other origins")
	}
	return nil
}

func (o *Options) checkCaller(r *http.Request) error {
	if !o.guarded() {
		// A proxy on this machine would make the whole network look local.
		if !isLoopback(hostOf(r.RemoteAddr)) || r.Header["X-Forwarded-For"] != nil || r.Header["Forwarded"] != nil {
			return failure(service.ErrForbidden, "without a token, the server answers only programs on its own machine, and no proxy")
		}
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasToken := o.Token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(o.Token)) == 1
	switch {
	case hasToken, o.Authorize != nil && o.Authorize(r):
		return nil
	case o.Token == "":
		return failure(service.ErrForbidden, "the application does not admit this request")
	}
	return failure(service.ErrNoToken, "the token is missing or wrong")
}

// hostOf drops the port, if there is one, and the brackets of an IPv6 address.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
