use std::any::Any;

/// A value on its way through a task or a channel, whose code is then compiled once and not for
/// each type. Hundreds of queries and changes share theirs this way.
pub struct Erased(Box<dyn Any + Send>);

impl Erased {
    pub fn of<T: Send + 'static>(value: T) -> Self {
        Self(Box::new(value))
    }

    pub fn restore<T: 'static>(self) -> T {
        *self.0.downcast().expect("a value is restored by the function that erased it")
    }
}
