package credentials

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const authorityName = "authority"

// Issued is a machine's new file.
type Issued struct {
	Machine, Path string
	// Server is true if the machine may embed the server.
	Server bool
}

// Issue writes NAME.pem into dir for each machine. If dir has no authority yet, it makes
// one, and the first machine may embed the server. With servers they all may. It overwrites nothing.
func Issue(dir string, names []string, servers bool) (issued []Issued, err error) {
	for _, text := range names {
		name, err := ParseName(text)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(issued, func(i Issued) bool { return i.Machine == name }) {
			return nil, fmt.Errorf("%s is named twice; each machine needs a name of its own", name)
		}
		path := filepath.Join(dir, name+".pem")
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists; leave %s out, or choose another directory for a new group", path, name)
		}
		issued = append(issued, Issued{name, path, servers})
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	authorityPath := filepath.Join(dir, authorityName+".pem")
	if _, err := os.Lstat(authorityPath); errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".pem" }) {
			return nil, fmt.Errorf("%s has credentials but no %s; bring that back to add a machine, or choose an empty directory for a new group", dir, filepath.Base(authorityPath))
		}
		authority := template("runtime-host-relay " + rand.Text())
		authority.IsCA, authority.MaxPathLenZero, authority.KeyUsage = true, true, x509.KeyUsageCertSign
		if err := write(authorityPath, "the authority of a group; it makes credentials for further machines", authority, nil, nil); err != nil {
			return nil, err
		}
		issued[0].Server = true
	}
	authority, authorityKey, err := readKeyPair(authorityPath)
	if err != nil {
		return nil, err
	}
	for n, i := range issued {
		machine := template(i.Machine)
		machine.KeyUsage, machine.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
		if i.Server {
			machine.DNSNames, machine.ExtKeyUsage = []string{serverName}, append(machine.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		}
		if err := write(i.Path, "the credentials of "+i.Machine, machine, authority.Leaf, authorityKey); err != nil {
			return issued[:n], err
		}
	}
	return issued, nil
}

// template is valid at all times, so neither a wrong clock nor a date stops a job.
func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
}

// write makes a key, and stores it with its certificate and its authority's. With no authority, it signs itself.
func write(path, what string, certificate, authority *x509.Certificate, authorityKey ed25519.PrivateKey) error {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	var chain []byte
	if authority == nil {
		authority, authorityKey = certificate, key
	} else {
		chain = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw})
	}
	signed, err := x509.CreateCertificate(rand.Reader, certificate, authority, public, authorityKey)
	if err != nil {
		return err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "runtime-host-relay: %s. Keep this file secret.\n%s%s%s", what,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), chain, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
