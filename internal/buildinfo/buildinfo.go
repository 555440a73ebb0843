// Package buildinfo says which version this binary is.
package buildinfo

// Version is a semantic version without the "v". Hosts and clients compare it
// to decide on an update. A build may set it with -ldflags -X.
var Version = "0.2.0"
