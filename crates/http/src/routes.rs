//! A table of routes that knows each handler's types.

use axum::{
    Router,
    handler::Handler,
    http::Method,
    middleware::from_fn_with_state,
    routing::{MethodFilter, on},
};
use novo_runtime::Gateway;

use crate::{
    idempotency,
    openapi::{Describe, Operation},
};

#[derive(Default)]
pub(crate) struct Routes {
    router: Router<Gateway>,
    /// Apart, so that no other route pays for their layer.
    creating: Router<Gateway>,
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub(crate) method: Method,
    pub(crate) path: String,
    /// Such as `agents.create`.
    pub(crate) id: String,
    pub(crate) summary: String,
    pub(crate) describe: fn(&mut Operation<'_>),
}

/// A handler whose arguments and result can all describe themselves.
pub(crate) trait Described<Arguments> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! described {
    ($($argument:ident)*) => {
        impl<H, F, $($argument: Describe),*> Described<($($argument,)*)> for H
        where
            H: FnOnce($($argument),*) -> F,
            F: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($argument::describe(operation);)*
                F::Output::describe(operation);
            }
        }
    };
}

described!();
described!(A);
described!(A B);
described!(A B C);
described!(A B C D);
described!(A B C D E);

impl Routes {
    /// `route` is a method and a path, as in `GET /v1/agents/{id}`.
    pub(crate) fn add<H, T: 'static, A>(
        mut self,
        route: &str,
        id: &str,
        summary: &str,
        handler: H,
    ) -> Self
    where
        H: Handler<T, Gateway> + Described<A>,
    {
        let (method, path) = route.split_once(' ').expect("a route is a method and a path");
        let method: Method = method.parse().expect("a route starts with a method");
        let filter = MethodFilter::try_from(method.clone()).expect("a route has a standard method");
        let router =
            if idempotency::is_taken_by(id) { &mut self.creating } else { &mut self.router };
        *router = std::mem::take(router).route(path, on(filter, handler));
        let (path, id, summary) = (path.to_owned(), id.to_owned(), summary.to_owned());
        self.entries.push(Entry { method, path, id, summary, describe: H::describe });
        self
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        Self {
            router: self.router.merge(other.router),
            creating: self.creating.merge(other.creating),
            ..self
        }
    }

    pub(crate) fn into_router(self, gateway: &Gateway) -> Router<Gateway> {
        let once = from_fn_with_state(gateway.clone(), idempotency::create_once);
        self.router.merge(self.creating.route_layer(once))
    }
}
