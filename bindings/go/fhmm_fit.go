package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"math"
	"time"
)

// An FHMMMethod is a way to explain mains.
type FHMMMethod uint32

const (
	MethodAuto    FHMMMethod = C.GRIDLENS_FHMM_METHOD_AUTO    // Whichever does best on training days that it has not seen.
	MethodEdges   FHMMMethod = C.GRIDLENS_FHMM_METHOD_EDGES   // By its steps: the smallest and quickest for real homes.
	MethodLevels  FHMMMethod = C.GRIDLENS_FHMM_METHOD_LEVELS  // By its level: for circuits with no other load.
	MethodRefined FHMMMethod = C.GRIDLENS_FHMM_METHOD_REFINED // By its steps, corrected by boosted trees and networks.
)

func (m FHMMMethod) String() string { return spell(m, "auto", "edges", "levels", "refined") }

// FHMMOptions say how to fit a disaggregation model. The data decides for an appliance that a map leaves out.
type FHMMOptions struct {
	Method  FHMMMethod
	Seed    uint64             // Of the boosted trees and the networks.
	States  map[string]int     // An appliance's number of power levels, off included.
	OnWatts map[string]float64 // The power from which an appliance counts as on.
	// KeepReadings learns from error codes and spikes too. By default they are missing.
	KeepReadings bool
	// Inputs names the columns of each Home's Inputs. The model then needs them in every batch and stream.
	Inputs []string
	// Steps is the training steps of each network. 0 gives 1,200, or 700 from a period of five minutes.
	Steps int
}

// A Home is a stretch of samples to learn from. See [Resample].
type Home struct {
	Mains      []float64 // With any generation behind the meter added.
	Appliances Matrix    // A row for each sample, and a column for each sub-meter; NaN where this home has none.
	Inputs     Inputs    // What else its meter knows, if anything.
}

// FitFHMM learns appliances from their sub-meters, in one home or several.
func FitFHMM(ctx context.Context, homes []Home, appliances []string, period time.Duration, options *FHMMOptions, how ...CallOption) (*FHMM, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_fhmm_options)
	knowsMore := len(o.Inputs) > 0
	for _, home := range homes {
		c.inputsOf(home.Inputs, len(home.Mains), len(o.Inputs))
		knowsMore = knowsMore || !home.Inputs.Start.IsZero()
		c.length("a home's Mains", len(home.Mains), c.rowsOf("a home's Appliances", home.Appliances, len(appliances)))
	}
	mains, lengths := joined(homes, func(home Home) []float64 { return home.Mains })
	submeters, _ := joined(homes, func(home Home) []float64 { return home.Appliances.Values })
	inputs, _ := joined(homes, func(home Home) []float64 { return home.Inputs.Values.Values })
	starts := each(homes, func(home Home) C.int64_t { return c.startOf(home.Inputs) })
	c.initialized(C.gridlens_fhmm_options_init(raw, bytesOf(raw)))
	raw.method, raw.seed, raw.keep_readings = C.uint32_t(o.Method), C.uint64_t(o.Seed), flag(o.KeepReadings)
	raw.steps = c.count("Steps", o.Steps)
	states := each(byAppliance(c, o.States, appliances, 0), func(n int) C.uint32_t { return c.count("States", n) })
	onWatts := byAppliance(c, o.OnWatts, appliances, math.NaN())

	var out *C.gridlens_fhmm
	names, inputNames, periodMs := c.names(appliances), c.names(o.Inputs), c.millis("period", period)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		if knowsMore {
			return C.gridlens_fhmm_fit_inputs(doubles(mains), doubles(submeters), doubles(inputs), sizeOf(mains), sizeOf(appliances), names,
				sizeOf(o.Inputs), inputNames, periodMs, first(lengths), sizeOf(lengths), first(starts), first(states), doubles(onWatts), raw, &out, control, e)
		}
		return C.gridlens_fhmm_fit(doubles(mains), doubles(submeters), sizeOf(mains), sizeOf(appliances), names, periodMs,
			first(lengths), sizeOf(lengths), first(states), doubles(onWatts), raw, &out, control, e)
	})
	return built(c, out, wrapFHMM)
}

// byAppliance lays a map out in the order of the appliances. Any other key is a misspelling.
func byAppliance[T any](c *call, given map[string]T, appliances []string, unset T) []T {
	known := map[string]bool{}
	values := each(appliances, func(name string) T {
		known[name] = true
		if value, ok := given[name]; ok {
			return value
		}
		return unset
	})
	for name := range given {
		c.require(known[name], "the options name %q, which is not among the appliances", name)
	}
	return values
}

// A Chain is a hidden Markov chain with a normal distribution of power in each state.
type Chain struct {
	Means, Variances, Initial []float64
	Transitions               Matrix // Probabilities, with a row for each state that is left.
}

// FHMMFromChains makes a level model from chains that were trained elsewhere, such as by hmmlearn: one for each
// appliance, and perhaps one more for the load that has no sub-meter.
func FHMMFromChains(chains []Chain, appliances []string, period time.Duration) (*FHMM, error) {
	c := begin()
	defer c.end()
	var means, variances, initial, transitions []float64
	counts := make([]C.uint32_t, len(chains))
	for i, chain := range chains {
		n := len(chain.Means)
		c.length("a chain's Variances", len(chain.Variances), n)
		c.length("a chain's Initial", len(chain.Initial), n)
		c.length("a column of a chain's Transitions", c.rowsOf("a chain's Transitions", chain.Transitions, n), n)
		counts[i] = c.count("a chain's number of states", n)
		means, variances = append(means, chain.Means...), append(variances, chain.Variances...)
		initial, transitions = append(initial, chain.Initial...), append(transitions, chain.Transitions.Values...)
	}
	var out *C.gridlens_fhmm
	names, periodMs := c.names(appliances), c.millis("period", period)
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_from_chains(names, sizeOf(appliances), periodMs, first(counts), sizeOf(counts), doubles(means),
			doubles(variances), doubles(initial), sizeOf(means), doubles(transitions), sizeOf(transitions), &out, e)
	})
	return built(c, out, wrapFHMM)
}
