package embedder

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

// A referee is the small network that scores a link from what its nodes' vectors say of each other.
//
// Vectors fit the links that they were trained on far better than any other, so a network that learned from those
// would trust them blindly. It learns from links that were held out of a rehearsal instead. It reads only products and
// counts, which mean the same in every training, and so serves the vectors that are then learned from all links.
type referee = nn.SetNetwork

const (
	refereeHidden = 32
	// A rehearsal holds out one of this many parts of the links.
	folds = 8
	// enoughLinks is how many held-out links end the rehearsals, and mostLinks how many of one are used.
	enoughLinks, mostLinks = 8_000, 25_000
)

// The purposes of the random streams of methods that have a referee.
const (
	foldStream = 64 + iota
	refereeStream
	batchStream
	regionStream
	swapStream
	ringStream
)

// A fold is the links that one rehearsal holds out. Links with the same key are in the same fold.
type fold struct {
	seed   uint64
	number int
	// sampled is the share of them to take as examples.
	sampled float64
}

// everything is the fold that holds out nothing.
var everything = fold{number: -1}

// holds reports whether a link is held out, and whether it is also an example.
func (f fold) holds(key uint64) (held, example bool) {
	r := random.New(f.seed, foldStream, key)
	number, _ := r.Below(folds)
	return int(number) == f.number, int(number) == f.number && r.Float64() < f.sampled
}

func (f fold) stage(what string) string {
	if f == everything {
		return "training " + what
	}
	return fmt.Sprintf("rehearsal %d of %s", f.number+1, what)
}

// trainReferee has rehearse add the examples of as many folds as it takes, among the given number of links.
func (j *job) trainReferee(ctx context.Context, links, width int, rehearse func(fold, *nn.Sets) error) (*referee, error) {
	examples := &nn.Sets{Width: width}
	for number := 0; number < folds && number*links < folds*enoughLinks; number++ {
		if err := rehearse(fold{j.seed, number, folds * mostLinks / float64(links)}, examples); err != nil {
			return nil, err
		}
	}
	network := nn.NewSetNetwork(width, refereeHidden, random.New(j.seed, refereeStream))
	return network, network.Fit(ctx, examples, new(random.New(j.seed, batchStream)))
}

func decodeReferee(encoded []byte, width int) (*referee, error) {
	return decodeNetwork(encoded, width, refereeHidden)
}

func decodeNetwork(encoded []byte, width, hidden int) (*nn.SetNetwork, error) {
	network := nn.NewSetNetwork(width, hidden, 0)
	if err := network.Decode(encoded); err != nil {
		return nil, fmt.Errorf("%w: malformed model: %w", kv.ErrCorrupt, err)
	}
	return network, nil
}
