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

type weightedStack struct {
	frames string // those not yet laid out
	ended  bool   // none are left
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
}

// layOut merges the common beginnings of stacks, and consumes them. It never
// looks above a frame narrower than minShare, which is most of a large profile.
func layOut(stacks []weightedStack, minShare float64) *layout {
	slices.SortFunc(stacks, func(a, b weightedStack) int { return compareByFrame(a.frames, b.frames) })
	root := box{frame: "all"}
	for _, stack := range stacks {
		root.total.add(stack.amount)
	}
	l := &layout{minWidth: root.total.width * minShare}
	l.place(root, stacks)
	return l
}

// place adds a box and its callees, given the sorted stacks that pass through it.
func (l *layout) place(b box, stacks []weightedStack) {
	for len(stacks) > 0 && stacks[0].ended {
		b.own.add(stacks[0].amount)
		stacks = stacks[1:]
	}
	l.boxes = append(l.boxes, b)
	l.depth = max(l.depth, b.depth)
	for start := b.start; len(stacks) > 0; {
		callee := box{depth: b.depth + 1, start: start}
		callee.frame, _, _ = strings.Cut(stacks[0].frames, ";")
		count := 0
		for ; count < len(stacks) && stacks[count].enter(callee.frame); count++ {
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

// enter removes the stack's next frame, if that is the given one.
func (s *weightedStack) enter(frame string) bool {
	switch rest, ok := strings.CutPrefix(s.frames, frame); {
	case ok && rest == "":
		s.ended = true
	case ok && rest[0] == ';':
		s.frames = rest[1:]
	default:
		return false
	}
	return true
}

// compareByFrame sorts the separator before every other byte. Bytewise, "a.b"
// would come between "a" and "a;c" and split a's box in two.
func compareByFrame(a, b string) int {
	const stride = 32 // stacks share long beginnings
	for len(a) >= stride && len(b) >= stride && a[:stride] == b[:stride] {
		a, b = a[stride:], b[stride:]
	}
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == ';':
			return -1
		case b[i] == ';':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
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
