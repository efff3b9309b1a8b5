# Nodewise lasso logistic regression with glmnet, for mrfbench's `command` learner:
#   mrfbench check command --set argv=Rscript,examples/glmnet.R
# It reads samples of +1 and -1 from standard input, and prints the couplings, with the fields
# on the diagonal.
suppressPackageStartupMessages(library(glmnet))

X <- as.matrix(read.csv(file("stdin"), header = FALSE))
n <- ncol(X)
draws <- nrow(X)
# The penalty of RPLE (Lokhov et al. 2018), halved because the coefficients are 2J.
lambda <- 0.2 * sqrt(log(n^2 / 0.05) / draws) / 2

W <- matrix(0, n, n)
for (i in seq_len(n)) {
  up <- X[, i] > 0
  if (min(sum(up), sum(!up)) < 2) {
    # glmnet refuses a spin that hardly flips, so give it only a field.
    W[i, i] <- atanh(sum(X[, i]) / (draws + 1))
    next
  }
  # glmnet converges more surely along a falling path of penalties than at one small penalty.
  fit <- glmnet(X[, -i], up, family = "binomial", standardize = FALSE, lambda = lambda * 4^(4:0))
  coefficients <- coef(fit)[, length(fit$lambda)] / 2
  W[i, i] <- coefficients[1]
  W[i, -i] <- coefficients[-1]
}
write.table((W + t(W)) / 2, sep = ",", row.names = FALSE, col.names = FALSE)
