package perfdata

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording/internal/spool"
)

const (
	mappedChunkSize = 4 << 20 // each costs a system call that interrupts every core
	bufferSize      = 1 << 20
	// maxResident bounds what waits in memory to be put in order. Without round markers that is the whole input.
	maxResident = 32 << 20
)

// A chunk is a stretch of the input, kept for as long as queued records lie in it.
type chunk struct {
	data   []byte
	refs   int
	buffer []byte      // from the pool; nil if data is mapped
	file   *mem.Region // what data is mapped from
	at     int         // where in file

	spilled bool // file is its own part of the spill file
}

// A chunkPool tracks the memory of chunks. Only retired chunks cross to other goroutines.
type chunkPool struct {
	resident []*chunk // oldest first
	retired  []chunk  // out of the queue, but perhaps still in a batch
	free     chan []byte
	spill    spillFile
}

func (p *chunkPool) newBuffer(size int) []byte {
	if p.free == nil {
		p.free = make(chan []byte, maxResident/bufferSize)
	}
	if size <= bufferSize {
		select {
		case buffer := <-p.free:
			return buffer
		default:
		}
	}
	return make([]byte, max(size, bufferSize))
}

// add registers a new chunk with one reference, and moves the oldest out of memory if too much is waiting.
func (p *chunkPool) add(c *chunk) error {
	c.refs = 1
	p.resident = slices.DeleteFunc(p.resident, func(c *chunk) bool { return c.refs == 0 })
	p.resident = append(p.resident, c)
	size := 0
	for _, other := range p.resident[:len(p.resident)-1] {
		size += len(other.data)
	}
	if size <= maxResident {
		return nil
	}
	oldest := p.resident[0]
	p.resident = p.resident[1:]
	if oldest.buffer == nil {
		oldest.evict()
		return nil
	}
	region, err := p.spill.store(oldest.data)
	if errors.Is(err, spool.ErrFull) {
		return &damageError{err} // what has come is still worth having
	}
	if err != nil {
		return fmt.Errorf("keeping records that wait to be put in order: %w", err)
	}
	// Batches may still use the buffer, so it is left to the collector.
	*oldest = chunk{data: region.Data, refs: oldest.refs, file: region, spilled: true}
	return nil
}

// evict reaches back a little: a fault maps its neighbours too, which may be in a chunk that is already done.
func (c *chunk) evict() { c.file.Evict(max(c.at-mappedChunkSize, 0), c.at+len(c.data)) }

func (p *chunkPool) drop(c *chunk) {
	c.refs--
	// A long run of records that yield no batch must not pile up buffers: the collector gets the surplus.
	if c.refs == 0 && (c.buffer == nil || len(p.retired) < cap(p.free)) {
		p.retired = append(p.retired, *c)
	}
}

// takeRetired returns a function that frees the chunks retired since the last call.
func (p *chunkPool) takeRetired() func() {
	if len(p.retired) == 0 {
		return nil
	}
	retired, free := p.retired, p.free
	p.retired = nil
	return func() {
		for _, c := range retired {
			if c.spilled {
				p.spill.release(c.file)
				continue
			}
			if c.buffer == nil {
				c.evict()
				continue
			}
			select {
			case free <- c.buffer:
			default:
			}
		}
	}
}

func (p *chunkPool) close() error { return p.spill.close() }
