package hubcmd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func TestTheLongestChainIsDrawnOnceAndNarrowly(t *testing.T) {
	var job protocol.JobQueryResult
	for i := range protocol.MaxJobTasks {
		task := protocol.Task{TaskID: fmt.Sprint("t", i), Status: protocol.TaskBlocked}
		for _, earlier := range job.Tasks[max(0, i-2):] {
			task.DependsOn = append(task.DependsOn, earlier.TaskID)
		}
		job.Tasks = append(job.Tasks, task)
	}
	var drawing strings.Builder
	if err := drawTasks(job).Print(&drawing); err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(drawing.String(), "blocked"); got != len(job.Tasks) {
		t.Errorf("%d of %d tasks are drawn", got, len(job.Tasks))
	}
	for line := range strings.Lines(drawing.String()) {
		if len([]rune(line)) > 80 {
			t.Fatalf("too wide: %s", line)
		}
	}
}
