#define GIBBS_CORE_MODEL_CHANNELS @channels@u
#define GIBBS_CORE_MODEL_LENGTH @length@u

/* The same 16-bit readings as the model's encoder gives in Python, for every finite value; any other is a bad argument.
 * It needs no floating-point unit or library. Values are in the units of the training data. A window goes moment by
 * moment, with the channels in the order of that data. @advice@ */
GIBBS_CORE_MUST_CHECK
gibbs_core_status_t gibbs_core_encode_float(const float values[GIBBS_CORE_MODEL_READINGS],
                                            int16_t readings[GIBBS_CORE_MODEL_READINGS]);
/* The same for one moment, so that a window of floats need not be stored. */
GIBBS_CORE_MUST_CHECK
gibbs_core_status_t gibbs_core_encode_moment_float(const float values[GIBBS_CORE_MODEL_CHANNELS],
                                                   int16_t readings[GIBBS_CORE_MODEL_CHANNELS]);
@integer_encoder@