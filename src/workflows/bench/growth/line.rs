//! Fits a straight line to points, by least squares.

/// A point in the plane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coordinates {
    pub x: f64,
    pub y: f64,
}

/// The straight line that fits some points best.
pub(super) struct Line {
    pub slope: f64,
    /// The standard error of the slope.
    pub slope_error: f64,
    /// The typical vertical distance of a point from the line.
    pub scatter: f64,
}

impl Line {
    /// Fits a line to three or more points.
    pub(super) fn fit(points: &[Coordinates]) -> Self {
        let centre = centre_of(points);
        let offsets: Vec<Coordinates> = points
            .iter()
            .map(|point| Coordinates {
                x: point.x - centre.x,
                y: point.y - centre.y,
            })
            .collect();

        let sum_of_x_squares: f64 = offsets.iter().map(|offset| offset.x.powi(2)).sum();
        let sum_of_products: f64 = offsets.iter().map(|offset| offset.x * offset.y).sum();
        let slope = sum_of_products / sum_of_x_squares;

        let sum_of_squared_residuals: f64 = offsets
            .iter()
            .map(|offset| (offset.y - slope * offset.x).powi(2))
            .sum();
        // The slope and the height of the line each use up one degree of freedom.
        let degrees_of_freedom = points.len() - 2;
        let scatter = (sum_of_squared_residuals / degrees_of_freedom as f64).sqrt();
        Self {
            slope,
            slope_error: scatter / sum_of_x_squares.sqrt(),
            scatter,
        }
    }
}

/// Returns the point whose coordinates are the means of the coordinates of `points`.
pub(super) fn centre_of(points: &[Coordinates]) -> Coordinates {
    Coordinates {
        x: mean(points.iter().map(|point| point.x)),
        y: mean(points.iter().map(|point| point.y)),
    }
}

/// Returns the arithmetic mean of `values`.
pub(super) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
