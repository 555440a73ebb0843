package childenv

import (
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// originalDesktop is where Electron saves XDG_CURRENT_DESKTOP before it changes that.
const originalDesktop = "ORIGINAL_XDG_CURRENT_DESKTOP"

// isElectrons is true of the variables by which an Electron app steers itself
// and its helpers. They would break any Electron or Node program that a child runs.
func isElectrons(name string) bool {
	switch name {
	case originalDesktop, "CHROME_DESKTOP", "CHROME_CRASHPAD_PIPE_NAME", "NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE":
		return true
	}
	rest, ok := strings.CutPrefix(name, "ELECTRON_")
	if !ok {
		return false
	}
	// These are the user's own settings, mostly for installing and packaging Electron.
	for _, users := range [...]string{"MIRROR", "NIGHTLY_MIRROR", "CACHE", "CUSTOM_", "GET_", "BUILDER_", "SKIP_BINARY_DOWNLOAD", "OVERRIDE_DIST_PATH", "OZONE_PLATFORM_HINT"} {
		if strings.HasPrefix(rest, users) {
			return false
		}
	}
	return true
}

// lacksUserPath guesses whether env came from a desktop or a service manager,
// and so has not been through the user's shell.
func lacksUserPath(env protocol.Env) bool {
	bare := !slices.ContainsFunc(splitPath(env["PATH"]), func(dir string) bool { return !isSystemDir(dir) })
	return isDesktopApp(env) || bare && (!hasTerminal(env) || hasElectrons(env))
}

// isDesktopApp is false for a terminal inside such an app, which has a shell's PATH.
func isDesktopApp(env protocol.Env) bool {
	if env["ELECTRON_RUN_AS_NODE"] != "" {
		return true
	}
	// macOS sets the first for an app opened from the Finder or the Dock, and GNOME the second.
	launched := env["__CFBundleIdentifier"] != "" || env["GIO_LAUNCHED_DESKTOP_FILE"] != ""
	return (launched || hasElectrons(env)) && !hasTerminal(env)
}

func hasElectrons(env protocol.Env) bool {
	for name := range env {
		if isElectrons(name) && !strings.HasPrefix(name, "NODE_") {
			return true
		}
	}
	return false
}

// hasTerminal discounts the values that a desktop session inherits from the console.
func hasTerminal(env protocol.Env) bool {
	term := env["TERM"]
	return term != "" && term != "dumb" && term != "linux"
}

// isSystemDir is true of the directories on the default PATH of launchd, systemd or a display manager.
func isSystemDir(dir string) bool {
	switch dir {
	case "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/usr/games", "/usr/local/games", "/snap/bin":
		return true
	}
	return false
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == ':' })
}
