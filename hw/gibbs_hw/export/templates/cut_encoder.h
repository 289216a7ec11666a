/* The same codes as the model's encoder gives in Python, for every finite reading; any other is a bad argument. It
 * needs no floating-point unit or library. Readings are in the units and the order of the training data. A column of
 * text has a reading for each of its categories: 1 if it is that one, else 0. */
GIBBS_CORE_MUST_CHECK
gibbs_core_status_t gibbs_core_encode_float(const float readings[GIBBS_CORE_MODEL_READINGS],
                                            uint8_t codes[GIBBS_CORE_MODEL_FEATURES]);
@integer_encoder@