package perfdata

import (
	"encoding/binary"
	"runtime"

	"github.com/stackloom/stackloom/internal/workers"
)

// Only a record's header says where the next one starts. Where samples carry stack copies, each header lies on
// another page, so reading them in turn is one long chain of page faults and cache misses on one goroutine.
//
// Scouts go ahead of the reader on other goroutines. Each guesses where some records start in a stretch of the
// file, and follows them all in turn, so that their waits overlap. A scout only brings headers into the cache:
// a wrong guess costs time, and changes nothing that is read.

const (
	// smallestScouted is the size below which records lie so close that the processor reads ahead by itself.
	smallestScouted = 1 << 10
	stretchSize     = mappedChunkSize
	mostScouts      = 8
	// Finding the start of a trail reads half a record, so it has to be followed for some.
	recordsPerTrail = 16
	mostTrails      = 16
)

// scouts are the tasks that work on the stretches of one mapped file.
type scouts struct {
	running []scout // by their stretches
	reached int     // the end of the last stretch
}

type scout struct {
	from int
	task *workers.Task
}

// advance waits for the stretches that begin before an offset, and starts on those after it.
// sampleSize is that of a recent record.
func (s *scouts) advance(file []byte, offset, sampleSize int) {
	s.reached = max(s.reached, offset&^(recordAlignment-1))
	limit := min(len(file), offset+min(workers.Count()-1, mostScouts)*stretchSize)
	for sampleSize >= smallestScouted && s.reached < limit {
		stretch := file[s.reached:min(len(file), s.reached+stretchSize)]
		task := workers.Go(func() error {
			_, sum := touchHeaders(stretch, sampleSize)
			runtime.KeepAlive(sum)
			return nil
		})
		s.running = append(s.running, scout{s.reached, task})
		s.reached += len(stretch)
	}
	s.await(offset)
}

// await returns once the scouts of the stretches that begin before an offset have ended.
func (s *scouts) await(offset int) {
	for len(s.running) > 0 && s.running[0].from < offset {
		_ = s.running[0].task.Wait() // if the file has shrunk, the reader meets that too
		s.running = s.running[1:]
	}
}

const recordAlignment = 8

// A trail is a run of records, which ends where the next trail was sought.
type trail struct{ at, end int }

// touchHeaders reads the first bytes of most records in a stretch.
// It returns how many, and a sum that keeps the compiler from dropping loads.
func touchHeaders(stretch []byte, sampleSize int) (touched int, sum byte) {
	const headSize = 64 // the fields that ordering and decoding read
	count := min(max(len(stretch)/(recordsPerTrail*sampleSize), 1), mostTrails)
	length := len(stretch) / count &^ (recordAlignment - 1)
	trails := make([]trail, count)
	for i := range trails {
		end := min((i+1)*length, len(stretch)-headSize)
		trails[i] = trail{at: guessSample(stretch, i*length, sampleSize), end: end}
	}
	for before := -1; before != touched; {
		before = touched
		for i := range trails {
			if t := &trails[i]; t.at < t.end {
				sum += stretch[t.at+headSize-1]
				t.at += max(parseHeader(stretch[t.at:]).size, headerSize)
				touched++
			}
		}
	}
	return touched, sum
}

// guessSample returns the first offset from a given one that looks like the start of a sample of about a size.
// It returns the length of the stretch if there is none nearby.
func guessSample(stretch []byte, from, sampleSize int) int {
	const slack = 1 << 10 // chains differ in length
	end := min(from+4*sampleSize, len(stretch)-headerSize)
	for at := from; at < end; at += recordAlignment {
		if binary.LittleEndian.Uint32(stretch[at:]) != recordSample {
			continue
		}
		if size := parseHeader(stretch[at:]).size; size > sampleSize-slack && size < sampleSize+slack {
			return at
		}
	}
	return len(stretch)
}
