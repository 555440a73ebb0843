// Package credentials says which machine is which. A group of machines has one
// authority, which signs a certificate for each. A machine proves its name with
// its key twice: to the embedded server by TLS, and to its peers by signing
// each message, so that no server needs to be trusted for that.
package credentials

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
)

// serverName stands in a server's certificate for its address, which is then free to change.
const serverName = "runtime-host-relay.invalid"

// MaxNameLength is that of a machine's name.
const MaxNameLength = 32

var namePattern = regexp.MustCompile(fmt.Sprintf(`^[a-z0-9][a-z0-9_-]{0,%d}$`, MaxNameLength-1))

// ParseName returns a machine's name in lower case. It is fit for a file, a subject and an id.
func ParseName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !namePattern.MatchString(name) || name == authorityName {
		return "", fmt.Errorf("%.80q can't be a machine's name; use up to %d letters, digits, - and _, such as box2", text, MaxNameLength)
	}
	return name, nil
}

// Machine is one machine's credentials.
type Machine struct {
	Name string
	// Group tells this authority's machines from others on the same server.
	Group string

	own       tls.Certificate
	key       ed25519.PrivateKey
	authority *x509.CertPool
	verified  sync.Map // of *x509.Certificate, by their bytes
}

// Load reads a file that [Issue] wrote.
func Load(path string) (*Machine, error) {
	own, key, err := readKeyPair(path)
	if err != nil {
		return nil, err
	}
	if own.Leaf.IsCA {
		return nil, fmt.Errorf("%s is the group's authority, which only makes credentials; give the file that is named after this machine", path)
	}
	authority, err := x509.ParseCertificate(own.Certificate[len(own.Certificate)-1])
	if err != nil || own.Leaf.CheckSignatureFrom(authority) != nil {
		return nil, errUnreadable(path, errors.New("its authority's certificate is missing or wrong"))
	}
	sum := sha256.Sum256(authority.RawSubjectPublicKeyInfo)
	m := &Machine{Name: own.Leaf.Subject.CommonName, Group: hex.EncodeToString(sum[:8]), own: own, key: key, authority: x509.NewCertPool()}
	m.authority.AddCert(authority)
	return m, nil
}

func readKeyPair(path string) (pair tls.Certificate, key ed25519.PrivateKey, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return pair, nil, fmt.Errorf("%w; 'runtime-host-relay credentials' makes a file for each machine", err)
	}
	if pair, err = tls.X509KeyPair(text, text); err != nil {
		return pair, nil, errUnreadable(path, err)
	}
	key, ours := pair.PrivateKey.(ed25519.PrivateKey)
	if !ours {
		return pair, nil, errUnreadable(path, errors.New("its key is of another kind"))
	}
	return pair, key, nil
}

func errUnreadable(path string, cause error) error {
	return fmt.Errorf("%s holds no credentials of a relay (%w); copy the whole file that 'runtime-host-relay credentials' made, unchanged", path, cause)
}

// ClientTLS accepts only the embedded server of this machine's group.
func (m *Machine) ClientTLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{m.own}, RootCAs: m.authority, ServerName: serverName}
}

// ServerTLS accepts only the machines of this one's group.
func (m *Machine) ServerTLS() (*tls.Config, error) {
	if m.own.Leaf.VerifyHostname(serverName) != nil {
		return nil, fmt.Errorf("%s is not the machine that embeds the server; give that one's address with --join HOST, or a NATS server's with --nats URL", m.Name)
	}
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{m.own}, ClientCAs: m.authority, ClientAuth: tls.RequireAndVerifyClientCert}, nil
}

// Signed is a message for one machine, with the proof of who wrote it.
type Signed struct {
	Certificate []byte `msgpack:"certificate"`
	Signature   []byte `msgpack:"signature"`
	Body        []byte `msgpack:"body"`
}

// signedBytes names the reader, so that a message can't be turned to another. Its start is like nothing that TLS signs.
func signedBytes(to string, body []byte) []byte {
	return append([]byte("runtime-host-relay to "+to+"\n"), body...)
}

// Sign addresses a message to a machine.
func (m *Machine) Sign(to string, body []byte) Signed {
	return Signed{Certificate: m.own.Leaf.Raw, Signature: ed25519.Sign(m.key, signedBytes(to, body)), Body: body}
}

// Verify returns the machine that wrote a message, if that is one of this group and it wrote to this one.
func (m *Machine) Verify(s Signed) (from string, err error) {
	known, found := m.verified.Load(string(s.Certificate))
	if !found {
		certificate, err := x509.ParseCertificate(s.Certificate)
		if err == nil {
			_, err = certificate.Verify(x509.VerifyOptions{Roots: m.authority, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		}
		if err != nil {
			return "", fmt.Errorf("its credentials are not of this group: %w", err)
		}
		known, _ = m.verified.LoadOrStore(string(s.Certificate), certificate)
	}
	certificate := known.(*x509.Certificate)
	if err := certificate.CheckSignature(x509.PureEd25519, signedBytes(m.Name, s.Body), s.Signature); err != nil {
		return "", fmt.Errorf("%s did not sign it for this machine", certificate.Subject.CommonName)
	}
	return certificate.Subject.CommonName, nil
}
