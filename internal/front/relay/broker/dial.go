package broker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
)

const (
	connectTimeout = 5 * time.Second
	// pingInterval is how soon both ends notice a dead link: after three of these.
	pingInterval = 5 * time.Second
)

// Target is a server, and how to reach it.
type Target struct {
	url     string
	options []nats.Option
	// label names it to people, without any password.
	label    string
	embedded bool
}

func (t Target) String() string { return t.label }

// Embedded is the server that a relay of the machine's group embeds.
func Embedded(self *credentials.Machine, address string) (Target, error) {
	if strings.Contains(address, "/") || address == "" {
		return Target{}, errors.New("--join takes HOST or HOST:PORT of the relay that embeds the server; for a NATS server's URL, use --nats")
	}
	address = WithPort(address)
	return Target{"tls://" + address, []nats.Option{nats.Secure(self.ClientTLS())}, address, true}, nil
}

// External is a NATS server or cluster of the user's. The files may be empty.
func External(urls, credentialsFile, authorityFile string) (Target, error) {
	t := Target{url: urls}
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		parsed, err := url.Parse(strings.TrimSpace(text))
		if err != nil || parsed.Host == "" {
			return t, errors.New("--nats takes URLs with commas between them, such as tls://nats1:4222,tls://nats2:4222")
		}
		hosts = append(hosts, parsed.Host)
	}
	t.label = strings.Join(hosts, ",")
	if credentialsFile != "" {
		t.options = append(t.options, nats.UserCredentials(credentialsFile))
	}
	if authorityFile != "" {
		t.options = append(t.options, nats.RootCAs(authorityFile))
	}
	return t, nil
}

// explain says what to do about a failure to connect.
func (t Target) explain(err error) error {
	_, foreign := errors.AsType[*tls.CertificateVerificationError](err)
	advice := "check the address, and that the server is running"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice = "check that file's path"
	case t.embedded && foreign:
		advice = "these credentials and that server's were not made in the same directory; copy this machine's file from where the server's was made"
	case t.embedded && errors.Is(err, nats.ErrSecureConnWanted):
		advice = "that is no relay's server; for a NATS server of your own, use --nats"
	case t.embedded:
		advice = "check the address, and that the relay there is running, with --listen for other machines"
	case foreign:
		advice = "give its authority's certificate with --nats-ca or, if that is a relay's server, use --join"
	case errors.Is(err, nats.ErrAuthorization):
		advice = "give its user and password or its token in the URL, or a file with --nats-credentials"
	}
	return fmt.Errorf("can't connect to %s (%w): %s", t.label, err, advice)
}
