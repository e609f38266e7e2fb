package remedy

import "github.com/stackloom/stackloom/profile"

// Lost is for records that the recorder dropped.
func (s Setting) Lost() string {
	const (
		perfBuffer        = "give perf a larger buffer (-m 64M)"
		simpleperfBuffers = "give simpleperf larger buffers (-m, --user-buffer-size)"
		xperfBuffers      = "xperf -BufferSize 1024 -MinBuffers 256"
	)
	return byRecorder{
		profile.RecorderPerf:       "record at a lower rate (-F), or " + perfBuffer,
		profile.RecorderStackloom:  "record at a lower rate (-F)",
		profile.RecorderSimpleperf: "record at a lower rate (-f), or " + simpleperfBuffers,
		profile.RecorderWindows:    "record with wpr -start CPU -filemode, or with " + xperfBuffers,
	}[s.Recorder]
}

// Throttled is for sampling that the kernel paused.
func (s Setting) Throttled() string {
	return byRecorder{
		profile.RecorderPerf:       "record at a lower rate (-F)",
		profile.RecorderStackloom:  "record at a lower rate (-F)",
		profile.RecorderSimpleperf: "record at a lower rate (-f)",
	}[s.Recorder]
}

// NoSamples is for a recording that has none. The reader of Windows traces gives its own advice.
func (s Setting) NoSamples() string {
	return byRecorder{
		profile.RecorderPerf:       "record for longer, or at a higher rate (-F)",
		profile.RecorderStackloom:  "record for longer, or at a higher rate (-F)",
		profile.RecorderSimpleperf: "record for longer, or at a higher rate (-f)",
		profile.RecorderJSONLines:  `add lines of the type "sample"`,
	}[s.Recorder]
}

// NotSampled is for time in which a thread ran and no sample fell.
func (s Setting) NotSampled() string {
	return byRecorder{
		profile.RecorderPerf:       "record cpu-clock with the kernel included, at a higher rate (-F)",
		profile.RecorderStackloom:  "record cpu-clock with the kernel included, at a higher rate (-F)",
		profile.RecorderSimpleperf: "record cpu-clock with the kernel included, at a higher rate (-f)",
	}[s.Recorder]
}

const perfSwitches = "-e context-switches/period=1/"

// NoSleeps is for a recording that does not show when threads left the CPU.
func (s Setting) NoSleeps() string {
	return byRecorder{
		profile.RecorderPerf:       "record with perf record -e cpu-clock " + perfSwitches + " --switch-events",
		profile.RecorderStackloom:  "record again with --off-cpu",
		profile.RecorderSimpleperf: "record with simpleperf record -g -e cpu-clock --trace-offcpu",
		profile.RecorderPprof:      "if its recording has them, export that again with --timestamps or --weight wall",
		profile.RecorderWindows:    "stackloom does not read them from a Windows trace",
	}[s.Recorder]
}

// SleepsWithoutStacks is for sleeps of which only the times are known.
func (s Setting) SleepsWithoutStacks() string {
	const permission = "as root, or with kernel.perf_event_paranoid at 1"
	return byRecorder{
		profile.RecorderPerf:      "record with -g or --call-graph dwarf and " + perfSwitches + ", " + permission,
		profile.RecorderStackloom: "record " + permission,
	}[s.Recorder]
}
