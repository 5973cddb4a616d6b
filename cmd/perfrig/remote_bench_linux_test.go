package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

// The target is at most 5. The two take turns, and the median turn counts.
func BenchmarkTargetCachedSSHRun(b *testing.B) {
	r, s := newRig(b), startSSH(b)
	b.Setenv("PATH", filepath.Join(s.dir, "bin")+":"+os.Getenv("PATH"))
	run := func() float64 { return r.took(append(r.command("command: 'true'"), "--on", "ssh:a")...) }
	run()
	var ratios []float64
	for b.Loop() {
		for range 9 {
			ratios = append(ratios, run()/r.took("ssh", "a", "true"))
		}
	}
	b.ReportMetric(median(ratios), "x-bare-ssh")
}

// The targets are under 500 MiB, and about 1 for the CPU time per execution at
// 1,000 shards over that at 250.
func BenchmarkTargetMergeShards(b *testing.B) {
	r := newRig(b)
	command := r.command("command: 'true'")
	r.output(command...)
	model, err := rundir.Open(filepath.Join(r.dir, command[len(command)-1]))
	if err != nil {
		b.Fatal(err)
	}
	writeFiles(b, r.dir, map[string]string{"bin/squeue": "#!/bin/sh\n"}) // the job has left the queue
	b.Setenv("PATH", filepath.Join(r.dir, "bin")+":"+os.Getenv("PATH"))
	merge := func(shards int) (perShard, peak float64) {
		dir := filepath.Join(b.TempDir(), "run")
		simulateJob(b, dir, model, shards)
		used := testenv.Measure(b, 1, r.path, "run", dir, "--resume", "--quiet")
		if merged := (rundir.Entry{Dir: dir}).Executions(); merged != 100*shards {
			b.Fatalf("%d executions were merged", merged)
		}
		return used.CPU / float64(shards), used.PeakMiB
	}
	for b.Loop() {
		small, _ := merge(250)
		large, peak := merge(1000)
		b.ReportMetric(large/small, "x-linear")
		b.ReportMetric(peak, "peak-MiB")
	}
}

// simulateJob leaves a run as a killed perfrig would, with a job whose tasks
// have each made 100 executions like the model's, on a node of their own.
func simulateJob(b *testing.B, dir string, model *rundir.Run, shards int) {
	line := func(value any) string {
		text, err := json.Marshal(value)
		if err != nil {
			b.Fatal(err)
		}
		return string(text) + "\n"
	}
	manifest, job := model.Manifest, filepath.Join(dir, rundir.ShardsDir, "job")
	manifest.Hosts, manifest.Recipe.Series = nil, nil
	manifest.Spread = &rundir.Spread{On: []string{"slurm:p"}, Share: true, Job: "job"}
	var workloads []string
	for task := range shards {
		series, host := model.Recipe.Series[0], model.Hosts[0]
		series.Workload, series.Runs, host.Name = fmt.Sprint("w", task), 100, fmt.Sprint("n", task)
		var records strings.Builder
		files := map[string]string{}
		for round := 1; round <= series.Runs; round++ {
			e := *model.Executions[0]
			e.ID, e.Round, e.Key, e.Folder = round, round, series.Key, rundir.Folder(round, series.Key)
			e.Times = &rundir.Times{Wall: time.Millisecond + time.Duration(round*7919%1000), User: e.Times.User, System: e.Times.System}
			records.WriteString(line(e))
			files[e.Folder+"/"+rundir.StdoutLog] = ""
		}
		files[rundir.ExecutionsFile] = records.String()
		writeFiles(b, filepath.Join(job, fmt.Sprint(task), "run"), files)
		delivery := map[string]any{"Host": host, "Series": []resolved.Series{series}, "Done": []string{series.Workload}}
		writeFiles(b, job, map[string]string{fmt.Sprint(task, ".events"): line(map[string]any{"Delivery": delivery})})
		workloads, manifest.Recipe.Series = append(workloads, series.Workload), append(manifest.Recipe.Series, series)
		manifest.Spread.Parts = append(manifest.Spread.Parts, rundir.Part{On: "slurm:p", Workload: series.Workload, Planned: series.Runs})
	}
	writeFiles(b, job, map[string]string{"job.json": line(map[string]any{"Workloads": workloads})})
	writeFiles(b, dir, map[string]string{rundir.ManifestFile: line(manifest), rundir.ExecutionsFile: ""})
}
