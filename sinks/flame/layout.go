package flame

import (
	"cmp"
	"slices"
	"strings"
)

// amount is the weight of a stack or a frame. Outside a differential, before is 0
// and width equals after.
type amount struct{ width, before, after float64 }

func (a *amount) add(b amount) {
	a.width += b.width
	a.before += b.before
	a.after += b.after
}

// walkedStack is a stack that is being laid out, one frame at a time.
type walkedStack struct {
	frame  string // the present one
	rest   string // those that follow it
	ended  bool   // none follow
	amount amount
}

// box is a frame's place in a graph.
type box struct {
	frame string
	depth int
	start float64
	total amount
	own   amount // of the stacks that end here
}

// layout holds the boxes that are wide enough to draw, each before its callees.
type layout struct {
	boxes    []box
	depth    int
	minWidth float64
	pruned   bool // some were too narrow

	// Scratch space of advance.
	runs     []run
	unsorted []walkedStack
}

// layOut merges the common beginnings of stacks, and consumes them. It never
// looks above a frame narrower than minShare, which is most of a large profile.
func layOut(stacks []walkedStack, minShare float64) *layout {
	root := box{frame: "all"}
	for i := range stacks {
		root.total.add(stacks[i].amount)
	}
	l := &layout{minWidth: root.total.width * minShare}
	l.place(root, stacks)
	return l
}

// place adds a box and its callees, given the stacks that pass through it.
func (l *layout) place(b box, stacks []walkedStack) {
	// Most frames have one callee. A run of them takes one pass over the stacks.
	if shared := sharedFrames(stacks); shared != "" {
		for frame := range strings.SplitSeq(shared[:len(shared)-1], ";") {
			l.boxes = append(l.boxes, b)
			b.frame, b.depth = frame, b.depth+1
		}
		for i := range stacks {
			stacks[i].rest = stacks[i].rest[len(shared):]
		}
	}
	stacks, b.own = l.advance(stacks)
	l.boxes = append(l.boxes, b)
	l.depth = max(l.depth, b.depth)
	for start := b.start; len(stacks) > 0; {
		callee := box{frame: stacks[0].frame, depth: b.depth + 1, start: start}
		count := 0
		for ; count < len(stacks) && stacks[count].frame == callee.frame; count++ {
			callee.total.add(stacks[count].amount)
		}
		if callee.total.width >= l.minWidth {
			l.place(callee, stacks[:count])
		} else {
			l.pruned = true
		}
		start, stacks = start+callee.total.width, stacks[count:]
	}
}

// sharedFrames returns the frames that come next in all stacks and end none,
// each with its semicolon.
func sharedFrames(stacks []walkedStack) string {
	shared := stacks[0].rest
	for i := len(stacks) - 1; i > 0 && shared != ""; i-- {
		if rest := stacks[i].rest; !strings.HasPrefix(rest, shared) {
			shared = shared[:commonLength(shared, rest)]
			shared = shared[:strings.LastIndexByte(shared, ';')+1]
		}
	}
	return shared[:strings.LastIndexByte(shared, ';')+1]
}

func commonLength(a, b string) int {
	length := 0
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// run is a range of neighbouring stacks that are at the same frame.
type run struct {
	frame    string
	from, to int
}

// advance moves each stack to its next frame and sorts them by it, which is far
// cheaper than sorting whole stacks, whose beginnings are long and alike. Folded
// text is mostly in order already, so it moves runs of stacks and keeps that order.
func (l *layout) advance(stacks []walkedStack) (going []walkedStack, ended amount) {
	going, l.runs = stacks[:0], l.runs[:0]
	for _, stack := range stacks {
		if stack.ended {
			ended.add(stack.amount)
			continue
		}
		var more bool
		stack.frame, stack.rest, more = strings.Cut(stack.rest, ";")
		stack.ended = !more
		if len(l.runs) == 0 || l.runs[len(l.runs)-1].frame != stack.frame {
			l.runs = append(l.runs, run{frame: stack.frame, from: len(going)})
		}
		going = append(going, stack)
		l.runs[len(l.runs)-1].to = len(going)
	}
	byFrame := func(a, b run) int { return cmp.Or(strings.Compare(a.frame, b.frame), a.from-b.from) }
	if !slices.IsSortedFunc(l.runs, byFrame) {
		slices.SortFunc(l.runs, byFrame)
		l.unsorted, going = append(l.unsorted[:0], going...), going[:0]
		for _, r := range l.runs {
			going = append(going, l.unsorted[r.from:r.to]...)
		}
	}
	return going, ended
}

func reverseFrames(stack string) string {
	var reversed strings.Builder
	reversed.Grow(len(stack))
	for {
		separator := strings.LastIndexByte(stack, ';')
		reversed.WriteString(stack[separator+1:])
		if separator < 0 {
			return reversed.String()
		}
		reversed.WriteByte(';')
		stack = stack[:separator]
	}
}
