package compare

import "math"

// normalQuantile returns how many standard deviations a normal value strays, either way, with the given chance.
func normalQuantile(chance float64) float64 {
	const smallestChance = 1e-15 // Erfcinv is infinite not far below it
	return math.Sqrt2 * math.Erfcinv(max(chance, smallestChance))
}

// studentQuantile widens a normal quantile for a deviation that was itself estimated, with so many degrees of freedom.
// It is Wallace's approximation, which errs on the wide side for few degrees.
func studentQuantile(normal, degrees float64) float64 {
	corrected := normal * (8*degrees + 3) / (8*degrees + 1)
	return math.Sqrt(degrees * math.Expm1(corrected*corrected/degrees))
}

// lowestCountRatio returns the lower confidence limit for the ratio of two Poisson counts, at a normal quantile.
// It is the limit of Clopper and Pearson, with Paulson's approximation of the F distribution. Either count may be 0.
func lowestCountRatio(numerator, denominator, quantile float64) float64 {
	if numerator < 1 {
		return 0
	}
	// The cube root of a count, divided by that of its mean, is nearly normal.
	topVariance := 1 / (9 * numerator)
	bottomVariance := 1 / (9 * (denominator + 1))
	top := 1 - topVariance
	bottom := 1 - bottomVariance
	room := top*top - quantile*quantile*topVariance
	if room <= 0 {
		return 0
	}
	cubeRoot := room / (top*bottom + quantile*math.Sqrt(bottom*bottom*topVariance+room*bottomVariance))
	return numerator / (denominator + 1) * cubeRoot * cubeRoot * cubeRoot
}
