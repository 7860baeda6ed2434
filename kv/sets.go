package kv

import (
	"bytes"

	"github.com/RoaringBitmap/roaring/v2"
)

// A setID names a set of nodes. Sets are held in memory, and stored in chunks so that a write rewrites little.
type setID struct{ kind, id uint32 }

const (
	liveKind    = 'a' // the nodes that exist
	labelKind   = 'l' // the nodes with a label
	spaceKind   = 's' // for a column, the nodes that have a vector; for an index, those changed since it was built
	rewiredKind = 'r' // for a trained column, the nodes whose edges have changed since

	setChunkBits = 12
)

var liveSet = setID{kind: liveKind}

func labelSet(label uint16) setID   { return setID{labelKind, uint32(label)} }
func spaceSet(space uint32) setID   { return setID{spaceKind, space} }
func rewiredSet(space uint32) setID { return setID{rewiredKind, space} }

func (id setID) prefix() []byte {
	return bigEndian.AppendUint32([]byte{setPrefix, byte(id.kind)}, id.id)
}

func compareSetIDs(a, b setID) int { return bytes.Compare(a.prefix(), b.prefix()) }

// writeSetChunks stores the chunks in which two versions of a set differ.
func writeSetChunks(to sink, id setID, before, after *roaring.Bitmap) error {
	for changed := roaring.Xor(before, after).Iterator(); changed.HasNext(); {
		number := changed.PeekNext() >> setChunkBits
		end := uint64(number+1) << setChunkBits
		chunk := roaring.New()
		chunk.AddRange(uint64(number)<<setChunkBits, end)
		chunk.And(after)
		var encoded bytes.Buffer
		if !chunk.IsEmpty() {
			chunk.RunOptimize()
			if _, err := chunk.WriteTo(&encoded); err != nil {
				return err
			}
		}
		if err := setOrDelete(to, bigEndian.AppendUint32(id.prefix(), number), encoded.Bytes()); err != nil {
			return err
		}
		changed.AdvanceIfNeeded(uint32(end))
	}
	return nil
}

func readSets(from *Snapshot) (map[setID]*roaring.Bitmap, error) {
	sets := map[setID]*roaring.Bitmap{}
	return sets, from.scan(kindSpan(setPrefix), func(key, value []byte) error {
		chunk := roaring.New()
		if len(key) != 10 || chunk.UnmarshalBinary(value) != nil {
			return corrupt("malformed node set %q", key)
		}
		if id := (setID{uint32(key[1]), bigEndian.Uint32(key[2:])}); sets[id] == nil {
			sets[id] = chunk
		} else {
			sets[id].Or(chunk)
		}
		return nil
	})
}
