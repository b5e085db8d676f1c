package follow

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"
)

// rotator writes numbered lines to a log, and rotates it in every way.
type rotator struct {
	*world
	random  *rand.Rand
	written int
	owed    string   // the rest of a half-written line
	rotated []string // the compression extension of rm.log.1, rm.log.2...
}

func (r *rotator) writeSome() {
	count := 1 + r.random.IntN([]int{3, 40, 400}[r.random.IntN(3)])
	text := r.owed + lines(r.written+1, r.written+count)
	cut := len(text) - r.random.IntN(2)*r.random.IntN(8)
	r.add("rm.log", text[:cut])
	r.written, r.owed = r.written+count, text[cut:]
}

func (r *rotator) finishLine() {
	r.add("rm.log", r.owed)
	r.owed = ""
}

func (r *rotator) rotate() {
	for i, extension := range slices.Backward(r.rotated) {
		r.move(fmt.Sprintf("rm.log.%d%s", i+1, extension), fmt.Sprintf("rm.log.%d%s", i+2, extension))
		r.maybePoll()
	}
	r.rotated = slices.Insert(r.rotated, 0, "")
	if r.random.IntN(2) == 0 {
		r.finishLine()
		r.writeInParts("rm.log.1", r.content("rm.log"))
		r.write("rm.log", "")
		return
	}
	r.move("rm.log", "rm.log.1")
	r.maybePoll()
	r.add("rm.log.1", r.owed) // the writer has not reopened yet
	r.owed = ""
	r.write("rm.log", "")
}

func (r *rotator) writeInParts(name, data string) {
	cut := r.random.IntN(len(data) + 1)
	r.write(name, data[:cut])
	r.maybePoll()
	r.add(name, data[cut:])
	r.maybePoll()
}

func (r *rotator) compressOne() {
	if i := slices.Index(r.rotated, ""); i >= 0 {
		name := fmt.Sprintf("rm.log.%d", i+1)
		r.rotated[i] = []string{".gz", ".zst"}[r.random.IntN(2)]
		r.writeInParts(name+r.rotated[i], r.packed(r.content(name), r.rotated[i]))
		r.must(os.Remove(r.path(name)))
	}
}

func (r *rotator) maybePoll() {
	if r.f != nil && r.random.IntN(2) == 0 {
		r.now = r.now.Add(time.Duration(r.random.IntN(1500)) * time.Millisecond)
		r.f.Poll(&r.got, []int{0, 1, 5000, 1 << 20}[r.random.IntN(4)])
	}
}

// TestRandomMishapsLoseNothing keeps, at each crash, only the events that the last
// saved checkpoint covers. Checkpoints are saved late, as acknowledgements come.
func TestRandomMishapsLoseNothing(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &rotator{world: newWorld(t, "rm.log"), random: rand.New(rand.NewPCG(seed, 1))}
			r.write("rm.log", "")
			var sent Checkpoint
			var sentEvents, durableEvents int
			for range 120 {
				switch action := r.random.IntN(20); {
				case action < 8:
					r.writeSome()
				case action < 10:
					r.rotate()
				case action < 12:
					r.compressOne()
				case action < 13:
					r.now = r.now.Add(time.Duration(r.random.IntN(100)) * time.Second)
				case r.f == nil:
					r.open()
				case action < 18:
					r.must(r.f.Save(sent))
					durableEvents = sentEvents
					sent, sentEvents = r.f.Checkpoint(), len(r.got.Usage)
				default:
					r.kill()
					r.got.Usage, sent, sentEvents = r.got.Usage[:durableEvents], Checkpoint{}, durableEvents
				}
				r.maybePoll()
			}
			if r.finishLine(); r.f == nil {
				r.open()
			}
			r.expectGaps()
			r.expect(span(1, r.written))
		})
	}
}
