
/* ---- The built-in model */

#define LEVELS @levels@u

const gibbs_core_settings_t gibbs_core_model_settings = {
@settings@
};

const char *const gibbs_core_labels[GIBBS_CORE_MODEL_CLASSES] = {
@labels@
};

const char *const gibbs_core_positive_labels[] = {
@positive_labels@
};

const char *const gibbs_core_columns[GIBBS_CORE_MODEL_READINGS] = {
@columns@
};

const char *const gibbs_core_categories[GIBBS_CORE_MODEL_READINGS] = {
@categories@
};

/* The reading of each feature. */
static const uint32_t sources[GIBBS_CORE_MODEL_FEATURES] = {
@sources@
};

/* For each feature, the ranks of the floats above which its code rises by one. */
static const int32_t ranks[GIBBS_CORE_MODEL_FEATURES * LEVELS] = {
@float_cuts@
};

#define INFINITE_RANK 0x7f800000

/* Does not compile unless a float has 32 bits, as in IEEE 754. */
typedef char float_is_a_word[sizeof(float) == sizeof(uint32_t) ? 1 : -1];

/* Ranks are in the order of the values, and both zeros have the same. Bytes may alias a float, and need no FPU. */
static int32_t rank_of(const float *reading)
{
    const unsigned char *bytes = (const unsigned char *)reading;
    union {
        unsigned char bytes[sizeof(float)];
        uint32_t bits;
    } copy;
    copy.bytes[0] = bytes[0];
    copy.bytes[1] = bytes[1];
    copy.bytes[2] = bytes[2];
    copy.bytes[3] = bytes[3];
    const int32_t magnitude = (int32_t)(copy.bits & INT32_MAX);
    return copy.bits >> 31 ? -magnitude : magnitude;
}

gibbs_core_status_t gibbs_core_encode_float(const float readings[GIBBS_CORE_MODEL_READINGS],
                                            uint8_t codes[GIBBS_CORE_MODEL_FEATURES])
{
    const int32_t *cut = ranks;
    for (uint32_t reading = 0; reading < GIBBS_CORE_MODEL_READINGS; reading++) {
        const int32_t rank = rank_of(&readings[reading]);
        if (rank <= -INFINITE_RANK || rank >= INFINITE_RANK)
            return GIBBS_CORE_BAD_ARGUMENT;
    }
    for (uint32_t feature = 0; feature < GIBBS_CORE_MODEL_FEATURES; feature++) {
        const int32_t rank = rank_of(&readings[sources[feature]]);
        uint32_t code = 0;
        for (uint32_t level = 0; level < LEVELS; level++)
            code += rank > *cut++;
        codes[feature] = (uint8_t)code;
    }
    return GIBBS_CORE_OK;
}
@integer_encoder@