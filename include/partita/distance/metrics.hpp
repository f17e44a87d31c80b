#pragma once

#include <partita/distance/angles.hpp>
#include <partita/distance/bregman.hpp>
#include <partita/distance/deviations.hpp>
#include <partita/distance/distance.hpp>
#include <partita/distance/divergences.hpp>
#include <partita/distance/mahalanobis.hpp>
#include <partita/distance/minkowski.hpp>
#include <partita/distance/overlaps.hpp>
