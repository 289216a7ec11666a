/* A value v of channel c becomes floor(v / 2^exponents[c] + 1/2) - offsets[c], clipped to 16 bits. */
static const int16_t exponents[GIBBS_CORE_MODEL_CHANNELS] = {
@exponents@
};

static const int64_t offsets[GIBBS_CORE_MODEL_CHANNELS] = {
@offsets@
};

/* No offset brings so many steps back within 16 bits. */
#define FAR_STEPS INT64_C(@far_steps@)
#define FRACTION_BITS 23
/* The power of two that the lowest bit of a subnormal float stands for. */
#define LEAST_POWER (-149)

/* The reading for a value of +-magnitude * 2^power. To shift 64 bits, a small CPU would need a library. */
static int16_t scaled(uint32_t channel, uint32_t is_negative, uint32_t magnitude, int32_t power)
{
    int32_t shift = power - exponents[channel];
    int64_t steps = magnitude;
    /* A tie goes up, which for a negative value is towards 0. */
    if (shift < 0)
        steps = shift <= -32 ? 0 : (magnitude + (UINT32_C(1) << (-shift - 1)) - is_negative) >> -shift;
    for (; shift > 0 && steps && steps < FAR_STEPS; shift--)
        steps += steps;
    steps = (is_negative ? -steps : steps) - offsets[channel];
    return (int16_t)(steps < INT16_MIN ? INT16_MIN : steps > INT16_MAX ? INT16_MAX : steps);
}

static int16_t scaled_float(uint32_t channel, const float *value)
{
    const int32_t rank = rank_of(value);
    const uint32_t bits = (uint32_t)(rank < 0 ? -rank : rank), exponent = bits >> FRACTION_BITS;
    /* Taking all but one from a normal float's exponent leaves that one as its hidden bit. */
    const uint32_t above_least = exponent ? exponent - 1u : 0;
    return scaled(channel, rank < 0, bits - (above_least << FRACTION_BITS), LEAST_POWER + (int32_t)above_least);
}

static gibbs_core_status_t scale_floats(const float *values, int16_t *readings, uint32_t count)
{
    if (!are_finite(values, count))
        return GIBBS_CORE_BAD_ARGUMENT;
    for (; count; count -= GIBBS_CORE_MODEL_CHANNELS)
        for (uint32_t channel = 0; channel < GIBBS_CORE_MODEL_CHANNELS; channel++)
            *readings++ = scaled_float(channel, values++);
    return GIBBS_CORE_OK;
}

gibbs_core_status_t gibbs_core_encode_float(const float values[GIBBS_CORE_MODEL_READINGS],
                                            int16_t readings[GIBBS_CORE_MODEL_READINGS])
{
    return scale_floats(values, readings, GIBBS_CORE_MODEL_READINGS);
}

gibbs_core_status_t gibbs_core_encode_moment_float(const float values[GIBBS_CORE_MODEL_CHANNELS],
                                                   int16_t readings[GIBBS_CORE_MODEL_CHANNELS])
{
    return scale_floats(values, readings, GIBBS_CORE_MODEL_CHANNELS);
}
@integer_encoder@