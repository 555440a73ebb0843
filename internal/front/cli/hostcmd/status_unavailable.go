package hostcmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// printUnavailable has a line for each reason why external sessions can take no work.
func printUnavailable(a *app.App, sessions []protocol.Summary) error {
	byReason := map[string][]string{}
	for _, s := range sessions {
		byReason[s.Session.Unavailable] = append(byReason[s.Session.Unavailable], format.SessionLabel(s.Session))
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		who := byReason[why][0] + " is"
		if others := len(byReason[why]) - 1; others > 0 {
			who = fmt.Sprintf("%s and %s are", byReason[why][0], termtext.Count(others, "other"))
		}
		if err := a.Printf("%s %s", who, why); err != nil {
			return err
		}
	}
	return nil
}
